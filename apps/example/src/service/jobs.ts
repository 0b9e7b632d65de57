import { existsSync, mkdirSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { ThreadPoolExecutor } from '@threadwright/core';
import { Backlog, type DeadLetter, localStore } from '@threadwright/durable';
import { otelPlugin } from '@threadwright/otel';
import type * as tasks from './job-tasks.js';
import { writeDurably } from './write-durably.js';

export type JobState = { state: 'pending' | 'done' } | { state: 'failed'; attempts: number; error: string };

/** A job may run for this many times as long as a request. */
const PATIENCE = 12;
/** A job waits for the disk to flush twice, and the thread renders others meanwhile. */
const JOBS_AT_ONCE = 4;

/**
 * Work that must not be lost. It has a pool of its own, so that jobs and requests cannot starve each other, and so that
 * the backlog does not store and replay requests whose clients have gone.
 *
 * The backlog forgets a task that has succeeded, so a job leaves two files: `ID.accepted`, and its result, `ID.html`.
 */
export class Jobs {
  readonly backlog: Backlog<typeof tasks>;
  readonly pool: ThreadPoolExecutor<typeof tasks, tasks.JobCallbacks>;
  readonly #folder: string;
  readonly #timeoutMs: number;

  constructor({ data, timeoutMs }: { data: string; timeoutMs: number }) {
    this.#folder = resolve(data, 'jobs');
    this.#timeoutMs = PATIENCE * timeoutMs;
    mkdirSync(this.#folder, { recursive: true });
    this.backlog = new Backlog(localStore(join(data, 'backlog')), { maxAttempts: 3 });
    this.pool = new ThreadPoolExecutor({
      name: 'jobs',
      tasks: new URL('./job-tasks.js', import.meta.url),
      corePoolSize: 1,
      tasksPerThread: JOBS_AT_ONCE,
      // The path is not part of a stored job, which must still find its place after the data has been moved.
      callbacks: { resultPath: (id) => this.resultPath(id) },
      plugins: [this.backlog, otelPlugin()],
    });
  }

  /** Resolves to the job's id once a crash can no longer lose it. */
  async add(title: string, markdown: string): Promise<string> {
    const id = await this.backlog.add('renderJob', { title, markdown }, { timeoutMs: this.#timeoutMs });
    await writeDurably(this.#receiptPath(id), '');
    return id;
  }

  async state(id: string): Promise<JobState | undefined> {
    if (!existsSync(this.#receiptPath(id))) return undefined;
    if (existsSync(this.resultPath(id))) return { state: 'done' };
    const letter = await this.#deadLetter(id);
    return letter ? { state: 'failed', attempts: letter.attempts, error: String(letter.error) } : { state: 'pending' };
  }

  resultPath(id: string): string {
    return join(this.#folder, `${id}.html`);
  }

  /** Forgets a job that is done or has failed. */
  async remove(id: string): Promise<void> {
    await rm(this.#receiptPath(id), { force: true });
    await rm(this.resultPath(id), { force: true });
    await this.backlog.removeDeadLetter(id);
  }

  #receiptPath(id: string): string {
    return join(this.#folder, `${id}.accepted`);
  }

  async #deadLetter(id: string): Promise<DeadLetter | undefined> {
    for (let offset = 0; ; ) {
      const letters = await this.backlog.deadLetters({ offset });
      const found = letters.find((letter) => letter.id === id);
      if (found || letters.length === 0) return found;
      offset += letters.length;
    }
  }
}
