import type { Transferable as NodeTransferable } from 'node:worker_threads';

export const transferableSymbol: unique symbol = Symbol.for('Piscina.transferable');
export const valueSymbol: unique symbol = Symbol.for('Piscina.valueOf');
/** Registered, since a thread's task module and its copy of this package are separate bundles. */
const MOVED = Symbol.for('threadwright.piscina.moved');

/** An object that says what to send in its place, and which parts of that to move. */
export interface Transferable {
  readonly [transferableSymbol]: object;
  readonly [valueSymbol]: object;
}

export type Movable = Transferable | NodeTransferable | ArrayBufferView;

class Moved implements Transferable {
  readonly #value: object;

  constructor(value: object) {
    this.#value = value;
  }

  get [transferableSymbol](): object {
    return ArrayBuffer.isView(this.#value) ? this.#value.buffer : this.#value;
  }

  get [valueSymbol](): object {
    return this.#value;
  }

  get [MOVED](): true {
    return true;
  }
}

export function move(value: Movable): Movable {
  if (typeof value !== 'object' || value === null) return value;
  if (!(transferableSymbol in value && valueSymbol in value)) return new Moved(value);
  return Object.defineProperty(value, MOVED, { value: true, configurable: true });
}

export function isMoved(value: unknown): value is Transferable {
  return typeof value === 'object' && value !== null && MOVED in value;
}

export function transferListOf(moved: Transferable): NodeTransferable[] {
  const parts = moved[transferableSymbol];
  return Array.isArray(parts) ? parts : [parts as NodeTransferable];
}
