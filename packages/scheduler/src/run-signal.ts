/**
 * A signal that aborts itself. Node's own `AbortSignal` is so slow to make and to listen to that one for each run would
 * take a third off the rate of the benchmark row `delayed`.
 */
export class RunSignal extends EventTarget implements AbortSignal {
  aborted = false;
  readonly reason = undefined;
  readonly onabort = null;

  abort(): void {
    if (this.aborted) return;
    this.aborted = true;
    this.dispatchEvent(new Event('abort'));
  }

  throwIfAborted(): void {
    if (this.aborted) throw this.reason;
  }
}
