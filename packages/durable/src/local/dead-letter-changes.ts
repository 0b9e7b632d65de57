import type { Tables } from './tables.js';

const MOST_PER_COMMIT = 256;

interface Change {
  readonly id: string;
  readonly action: 'retry' | 'remove';
  resolve(found: boolean): void;
  reject(error: unknown): void;
}

type Write = <Result>(change: (tables: Tables) => Result) => Promise<Result>;

/** Retries and removes dead letters, as many in each commit as the disk has room for. */
export class DeadLetterChanges {
  readonly #write: Write;
  /** Each stays here until its commit has ended. */
  readonly #changes: Change[] = [];

  constructor(write: Write) {
    this.#write = write;
  }

  /** Resolves to false if there is no dead letter with this id. */
  make(id: string, action: Change['action']): Promise<boolean> {
    return new Promise((resolve, reject) => {
      if (this.#changes.push({ id, action, resolve, reject }) === 1) void this.#commitAll();
    });
  }

  async #commitAll(): Promise<void> {
    const changes = this.#changes;
    while (changes.length > 0) {
      try {
        const results = await this.#write((tables) => {
          const count = tables.changesThatFit(Math.min(changes.length, MOST_PER_COMMIT));
          return changes.slice(0, count).map(({ id, action }) => tables.endDeadLetter(id, action));
        });
        for (const [index, { resolve }] of changes.splice(0, results.length).entries()) resolve(results[index]!);
      } catch (error) {
        for (const { reject } of changes.splice(0)) reject(error);
      }
    }
  }
}
