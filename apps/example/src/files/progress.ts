/** One line that is redrawn on a terminal, and a line for each tenth of the work anywhere else. */
export class Progress {
  readonly #total: number;
  #done = 0;

  constructor(total: number) {
    this.#total = total;
  }

  advance(): void {
    const steps = process.stdout.isTTY ? 100 : 10;
    const stepAt = (done: number) => Math.floor((done * steps) / this.#total);
    this.#done++;
    if (stepAt(this.#done) === stepAt(this.#done - 1)) return;
    this.clear();
    const line = `${this.#done} of ${this.#total} (${Math.floor((this.#done * 100) / this.#total)}%)`;
    process.stdout.write(process.stdout.isTTY ? line : `${line}\n`);
  }

  /** Makes way for other output. */
  clear(): void {
    if (process.stdout.isTTY) process.stdout.write('\r\x1b[K');
  }
}
