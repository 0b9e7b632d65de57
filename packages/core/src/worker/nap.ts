let neverNotified: Int32Array | undefined;

/** Blocks the thread, for a wait that nothing announces the end of. */
export function nap(ms: number): void {
  neverNotified ??= new Int32Array(new SharedArrayBuffer(4));
  Atomics.wait(neverNotified, 0, 0, ms);
}
