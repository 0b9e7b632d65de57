import type { Output } from './output.js';

export type Contents<First, Second> = (writer: Writer, first: First, second: Second) => void;

/** The encoder, as the code for each kind of object sees it. */
export interface Writer extends Output {
  /** The objects on the transfer list that travel as themselves. */
  readonly moving: ReadonlySet<object> | undefined;
  /** Set inside errors and thrown values: what cannot be read or copied is described instead. */
  lenient: boolean;
  value(value: unknown): void;
  /** Writes a reference if `object` has come before. If not, it gets its number, and the caller must write it. */
  refersBack(object: object): boolean;
  /** Reads an own property and writes its value. */
  field(object: object, key: string | number): void;
  /** Stands in for a property that an earlier getter has deleted. */
  absent(): void;
  /** Adds `key` to the path of a refusal. */
  locate(thrown: unknown, key: string): unknown;
  /** Throws, or if lenient writes a description in place of the current object. */
  refuse(what: string, advice?: string): void;
  /** Announces an object that holds others. Write its header next, and then call `contents`. */
  begin(container: object): void;
  /** Calls `write` now, or in a deeply nested value once the stack has unwound. */
  contents<First, Second>(write: Contents<First, Second>, first: First, second: Second): void;
  /** Writes an object as its `keys` and their values. `isPlain` says that its prototype is `Object.prototype`. */
  ordinary(object: object, keys: string[], isPlain: boolean): void;
}
