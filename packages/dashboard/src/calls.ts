import type { Executor } from '@threadwright/core';
import { adviseSize, threadDump } from '@threadwright/doctor';
import { BacklogReader } from './backlog-reader.js';
import { HttpError } from './http.js';
import { InFlight } from './in-flight.js';
import type { SizeName, State } from './messages.js';
import { Monitor } from './monitor.js';
import type { Action, Settings } from './options.js';
import { shortenPaths } from './paths.js';

export interface Call {
  readonly action: Action;
  /** Gives what to send as JSON. */
  run(query: URLSearchParams): unknown;
}

const ADVICE_MS = 2000;
const SIZE_NAMES: readonly SizeName[] = ['corePoolSize', 'maximumPoolSize', 'queueCapacity'];

/** For what a pool may refuse, with a message that the viewer can act on. */
async function explained<Result>(work: () => Result | Promise<Result>): Promise<Result> {
  try {
    return await work();
  } catch (error) {
    throw new HttpError(409, (error as Error).message);
  }
}

/** All that the page can ask of the server. */
export class Calls {
  readonly #settings: Settings;
  readonly #monitor: Monitor;
  readonly #backlogs: BacklogReader;
  readonly #closing = new AbortController();
  readonly #dumps = new InFlight<Executor, string>();
  readonly #advice = new InFlight<Executor, string>();

  readonly #table: Readonly<Record<string, Call>> = {
    state: { action: 'view', run: (query) => this.#state(query.get('pool')) },
    backlogs: { action: 'view', run: (query) => this.#backlogs.read(query.getAll('offset').map(Number)) },
    dump: { action: 'dump', run: (query) => this.#dump(this.#pool(query)) },
    advise: { action: 'advise', run: (query) => this.#advise(this.#pool(query)) },
    resize: { action: 'resize', run: (query) => this.#resize(this.#pool(query), query) },
    pause: { action: 'pause', run: (query) => this.#runningPool(query).pause() },
    resume: { action: 'pause', run: (query) => this.#runningPool(query).resume() },
    recycle: { action: 'recycle', run: (query) => this.#recycle(this.#runningPool(query)) },
    retry: { action: 'retry', run: (query) => this.#retry(query) },
  };

  constructor(settings: Settings) {
    this.#settings = settings;
    this.#monitor = new Monitor(settings);
    this.#backlogs = new BacklogReader(settings.backlogs);
  }

  /** Undefined if none is named, which asks for the page itself. */
  find(name: string | null): Call | undefined {
    if (name === null) return undefined;
    if (!Object.hasOwn(this.#table, name)) throw new HttpError(404, 'There is no such call');
    return this.#table[name];
  }

  close(): void {
    this.#closing.abort();
    this.#monitor.stop();
  }

  #pool(query: URLSearchParams): Executor {
    const pool = this.#monitor.find(query.get('pool'));
    if (pool === undefined) throw new HttpError(404, 'That pool is no longer running');
    return pool;
  }

  #runningPool(query: URLSearchParams): Executor {
    const pool = this.#pool(query);
    if (pool.state !== 'running') throw new HttpError(409, 'That pool is shutting down');
    return pool;
  }

  #state(label: string | null): State {
    const { controls, backlogs } = this.#settings;
    return { now: Date.now(), controls, hasBacklogs: backlogs.size > 0, ...this.#monitor.view(label) };
  }

  #dump(pool: Executor): Promise<string> {
    return this.#dumps.join(pool, async () => shortenPaths(String(await threadDump(pool))));
  }

  #advise(pool: Executor): Promise<string> {
    const options = { durationMs: ADVICE_MS, signal: this.#closing.signal };
    return this.#advice.join(pool, async () => String(await explained(() => adviseSize(pool, options))));
  }

  #resize(pool: Executor, query: URLSearchParams): Promise<void> {
    // `Number` would take an empty value for 0.
    const sizes = SIZE_NAMES.filter((name) => query.has(name)).map((name) => [name, Number(query.get(name) || NaN)]);
    return explained(() => pool.reconfigure(Object.fromEntries(sizes)));
  }

  /** Does not wait, since a thread is replaced only once its tasks have ended. */
  #recycle(pool: Executor): void {
    pool.recycleThreads().catch((error) => pool.reportError(error));
  }

  async #retry(query: URLSearchParams): Promise<void> {
    const backlog = this.#settings.backlogs.get(query.get('backlog') ?? '');
    if (backlog === undefined) throw new HttpError(404, 'There is no such backlog');
    if (!(await explained(() => backlog.retryDeadLetter(query.get('id') ?? ''))))
      throw new HttpError(404, 'That is no longer a dead letter');
  }
}
