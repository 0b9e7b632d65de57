/** Lets tasks through together or alone, in the order in which they came. */
export class Gate {
  readonly #waiting: { alone: boolean; admit(): void }[] = [];
  #inside = 0;
  #exclusive = false;

  /** Returns a promise only if the caller has to wait. Each call is followed by one of `leave`. */
  enter(alone: boolean): Promise<void> | undefined {
    if (this.#waiting.length === 0 && this.#tryEnter(alone)) return undefined;
    return new Promise((admit) => this.#waiting.push({ alone, admit }));
  }

  leave(): void {
    this.#inside--;
    while (this.#waiting[0] && this.#tryEnter(this.#waiting[0].alone)) this.#waiting.shift()!.admit();
  }

  #tryEnter(alone: boolean): boolean {
    if (this.#inside > 0 && (alone || this.#exclusive)) return false;
    this.#inside++;
    this.#exclusive = alone;
    return true;
  }
}
