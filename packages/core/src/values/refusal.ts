import {
  defineData,
  getOwnPropertyDescriptor,
  isProxy,
  matcher,
  NativeError,
  quote,
  tagOf,
} from '../platform/built-ins.js';

const SHOWN_STEPS = 24;
const SHOWN_KEY_LENGTH = 60;

export const ONLY_IN_PROCESS = 'it exists only in this process';

const isIndex = matcher('^(0|[1-9][0-9]*)$');
const isIdentifier = matcher('^[A-Za-z_$][A-Za-z0-9_$]*$');

/** Thrown inside the encoder for what cannot be copied. It gathers the path as it unwinds, and never reaches a user. */
export class Refusal {
  readonly #steps: string[] = [];

  constructor(
    readonly what: string,
    readonly advice?: string,
  ) {}

  /** Unlike `instanceof`, runs no trap of a Proxy that a getter threw. */
  static is(thrown: unknown): thrown is Refusal {
    return typeof thrown === 'object' && thrown !== null && #steps in thrown;
  }

  /** Notes that `thrown`, if it is a refusal, came from inside `step`. */
  static within(thrown: unknown, step: string): unknown {
    if (Refusal.is(thrown)) thrown.#steps.push(step);
    return thrown;
  }

  static withinKey(thrown: unknown, key: string | number): unknown {
    return Refusal.is(thrown) ? Refusal.within(thrown, stepTo(`${key}`)) : thrown;
  }

  toError(): Error {
    const steps = this.#steps.toReversed();
    if (steps.length > SHOWN_STEPS) steps.splice(SHOWN_STEPS / 2, steps.length - SHOWN_STEPS, '…');
    const where = steps.length > 0 ? ` at ${steps.join('')}` : '';
    return dataCloneError(`${this.what}${where} cannot be copied${this.advice ? `: ${this.advice}` : ''}`);
  }
}

function stepTo(key: string): string {
  if (key.length > SHOWN_KEY_LENGTH) return `[${quote(`${key.slice(0, SHOWN_KEY_LENGTH)}…`)}]`;
  if (isIndex(key)) return `[${key}]`;
  return isIdentifier(key) ? `.${key}` : `[${quote(key)}]`;
}

export function dataCloneError(message: string): Error {
  const error = new NativeError(message);
  defineData(error, 'code', 'ERR_THREADWRIGHT_UNCOPYABLE', true);
  defineData(error, 'name', 'DataCloneError', false);
  return error;
}

/** Says what kind of thing `value` is, as in "a function" or "a WeakMap". Never throws. */
export function describe(value: unknown): string {
  if (value === null || value === undefined) return String(value);
  if (isProxy(value)) return 'a Proxy';
  const noun = typeof value === 'object' ? classNameOf(value) : typeof value;
  return `${'aeioAEIO'.includes(noun[0]!) ? 'an' : 'a'} ${noun}`;
}

/** Like `describe`, with the name of a function or symbol, for when the description is all that is left of it. */
export function describeByName(value: unknown): string {
  if (typeof value === 'symbol') return `a ${String(value)}`;
  const name = isProxy(value) ? undefined : getOwnPropertyDescriptor(value, 'name')?.value;
  return typeof name === 'string' && name !== '' ? `a function ${name}` : describe(value);
}

function classNameOf(object: object): string {
  try {
    const tag = tagOf(object).slice('[object '.length, -1);
    return tag === 'Object' || tag === 'EventTarget' ? String(object.constructor.name || 'object') : tag;
  } catch {
    return 'object';
  }
}

/** The text that stands in for a property whose getter threw. Never throws. */
export function describeFailedRead(thrown: unknown): string {
  try {
    return `[a getter that threw ${String(thrown)}]`;
  } catch {
    return `[a getter that threw ${describe(thrown)}]`;
  }
}

/** Reads a property of something that was thrown, where a second failure must not hide the first. */
export function readLeniently(object: object, key: string | number): unknown {
  try {
    return (object as Record<string, unknown>)[key];
  } catch (thrown) {
    return describeFailedRead(thrown);
  }
}
