import type { MessagePort } from 'node:worker_threads';
import type * as tasks from '../tasks/tasks.js';

export type TaskName = keyof typeof tasks;

/** workerpool has promises of its own, which are less than a `PromiseLike`. */
export interface Pending {
  then(onValue: (value: unknown) => unknown, onError?: (error: unknown) => unknown): Pending;
}

export type Submit = (input: unknown) => Pending;

/** The calls that all the pools have, each made in its library's cheapest way. */
export interface Pool {
  /** Binds the name ahead of time, so that nothing is looked up or allocated for a task on the harness's account. */
  task(name: TaskName): Submit;
  withSignal(name: TaskName, input: unknown, signal: AbortSignal): Pending;
  withTimeout(name: TaskName, input: unknown, timeoutMs: number): Pending;
  withTransfer(name: TaskName, input: unknown, transfer: Transfer): Pending;
  close(): Pending;
}

export type Transfer = (ArrayBuffer | MessagePort)[];

/** One library with one choice of settings. */
export interface Setup<Opened extends Pool = Pool> {
  readonly library: string;
  readonly settings?: string;
  /** Whether a thread is handed tasks while it still has one. */
  readonly sendsAhead?: boolean;
  /** Imports the library and makes a pool of a fixed size, for the module `tasks` or else the usual tasks. */
  open(threads: number, tasks?: URL): Promise<Opened>;
}

export const THREADS = 2;
export const tasksUrl = new URL('../tasks/tasks.js', import.meta.url);

export function describeSettings(options: object): string | undefined {
  const entries = Object.entries(options).map(([key, value]) =>
    typeof value === 'object' ? describeSettings(value) : `${key}: ${value}`,
  );
  return entries.join(', ') || undefined;
}

/** A timeout for a pool that has only signals. `AbortSignal.timeout` would leave a timer behind for each task. */
export function timeoutBySignal(withSignal: Pool['withSignal']): Pool['withTimeout'] {
  return async (name, input, timeoutMs) => {
    const controller = new AbortController();
    const timer = setTimeout(() => controller.abort(), timeoutMs);
    try {
      return await withSignal(name, input, controller.signal);
    } finally {
      clearTimeout(timer);
    }
  };
}

/** Opens a pool, waits until each of its threads has run a task, and closes it after `use`. */
export async function withPool<Opened extends Pool, Value>(
  setup: Setup<Opened>,
  threads: number,
  use: (pool: Opened) => Promise<Value>,
): Promise<Value> {
  const pool = await setup.open(threads);
  const identify = pool.task('identify');
  const seen = new Set<unknown>();
  while (seen.size < threads) {
    await Promise.all(Array.from({ length: threads }, async () => seen.add(await identify(2))));
  }
  const value = await use(pool);
  await pool.close();
  return value;
}
