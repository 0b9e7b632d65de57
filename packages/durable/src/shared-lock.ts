/** A lock that many may share or one may hold alone, granted in the order of the requests. */
export class SharedLock {
  readonly #waiting: { alone: boolean; grant(): void }[] = [];
  #holderCount = 0;
  #exclusive = false;

  /** Returns a promise only if the caller has to wait. Each call is followed by one of `release`. */
  acquire(alone: boolean): Promise<void> | undefined {
    if (this.#waiting.length === 0 && this.#tryAcquire(alone)) return undefined;
    return new Promise((grant) => this.#waiting.push({ alone, grant }));
  }

  release(): void {
    this.#holderCount--;
    while (this.#waiting[0] && this.#tryAcquire(this.#waiting[0].alone)) this.#waiting.shift()!.grant();
  }

  #tryAcquire(alone: boolean): boolean {
    if (this.#holderCount > 0 && (alone || this.#exclusive)) return false;
    this.#holderCount++;
    this.#exclusive = alone;
    return true;
  }
}
