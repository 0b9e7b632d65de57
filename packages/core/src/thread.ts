/** The pool's thread that the calling code runs on. */
export interface CurrentThread {
  readonly name: string;
  /** From 1 to the pool's maximum size. */
  readonly slot: number;
  readonly poolName: string;
  /** Has `callback` called, and awaited, when the thread retires. The latest runs first. A crash or a kill skips them. */
  onTearDown(callback: () => unknown): void;
}

/** @internal The thread's script is not this module, so the two meet on the global object. */
export const CURRENT_THREAD = Symbol.for('threadwright.currentThread');

/** Undefined outside a pool. Works also while the task module loads. */
export function currentThread(): CurrentThread | undefined {
  return Reflect.get(globalThis, CURRENT_THREAD);
}
