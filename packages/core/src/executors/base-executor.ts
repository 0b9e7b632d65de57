import { availableParallelism } from 'node:os';
import type {
  ErrorOrigin,
  Executor,
  ExecutorOptions,
  GracefulShutdownOptions,
  PoolStats,
  Reconfiguration,
  RunState,
  ShutdownReport,
  ThreadStatus,
} from '../api/executor.js';
import type { Plugin } from '../api/plugin.js';
import type { UnstartedTask } from '../api/task.js';
import { checkDuration, checkKeys, checkSignal, invalidOption } from '../options.js';
import { systemClock } from '../platform/clock.js';
import type { Crew } from '../pool/crew.js';
import { checkPlugin } from '../pool/hooks.js';
import { TERMINATED } from '../pool/lifecycle.js';
import { Pool } from '../pool/pool.js';
import { checkQueue, initialSettings } from '../pool/settings.js';
import { addLivePool, nextPoolName } from './live-pools.js';
import { uncaughtErrorHandler } from './uncaught-errors.js';

/** @internal */
export interface ExecutorKind {
  readonly sizeLimit: number;
  makeCrew(pool: Pool): Crew;
}

export function checkGracefulOptions(options: GracefulShutdownOptions): { timeoutMs: number; forceTimeoutMs: number } {
  checkKeys(options, ['timeoutMs', 'forceTimeoutMs', 'signal']);
  const { timeoutMs = 30_000, forceTimeoutMs = 5000, signal } = options;
  if (signal !== undefined) checkSignal(signal);
  return {
    timeoutMs: checkDuration('timeoutMs', timeoutMs),
    forceTimeoutMs: checkDuration('forceTimeoutMs', forceTimeoutMs),
  };
}

/** All that the two executors share, which is everything but how work is named. */
export abstract class BaseExecutor implements Executor {
  readonly name: string;
  abstract readonly hasThreads: boolean;
  readonly creationStack: string;
  /** @internal */
  protected readonly pool!: Pool;

  /** @internal */
  protected constructor(options: ExecutorOptions, kind: ExecutorKind) {
    const { name, plugins = [] } = options;
    if (name !== undefined && (typeof name !== 'string' || name === ''))
      throw invalidOption('name', name, 'a string that is not empty');
    if (!Array.isArray(plugins)) throw invalidOption('plugins', plugins, 'an array');
    plugins.forEach(checkPlugin);
    const settings = initialSettings(options, { defaultSize: availableParallelism(), sizeLimit: kind.sizeLimit });
    const queue = checkQueue(options.queue);
    const onUncaughtError = uncaughtErrorHandler(options.onUncaughtError);
    const trace = { stack: '' };
    Error.captureStackTrace(trace, new.target);
    this.creationStack = String(trace.stack).replace(/^.*\n?/, '');
    this.name = name ?? nextPoolName();
    const pool = new Pool({
      name: this.name,
      executor: this,
      settings,
      queue,
      clock: systemClock,
      onUncaughtError,
      makeCrew: kind.makeCrew,
    });
    // Not enumerable, so that printing an executor does not print the whole machine.
    Object.defineProperty(this, 'pool', { value: pool });
    addLivePool(this);
    try {
      for (const plugin of plugins) this.use(plugin);
    } catch (error) {
      // Frees the queue, and detaches the plugins that came before.
      this.shutdown();
      throw error;
    }
  }

  get state(): RunState {
    return this.pool.lifecycle.stateName;
  }

  stats(): PoolStats {
    this.pool.crew.collect();
    return this.pool.snapshot();
  }

  threads(): ThreadStatus[] {
    const { crew, roster } = this.pool;
    crew.collect();
    return roster.all().map((worker) => roster.describe(worker));
  }

  use<State>(plugin: Plugin<State>): () => void {
    return this.pool.hooks.attach(plugin);
  }

  reconfigure(changes: Reconfiguration): void {
    this.pool.reconfigure(changes);
  }

  prestartAllCoreThreads(): Promise<number> {
    return this.pool.prestart();
  }

  reportError(error: unknown, origin?: ErrorOrigin): void {
    this.pool.reportError(error, origin);
  }

  shutdown(): void {
    this.pool.lifecycle.shutdown();
  }

  shutdownNow(): UnstartedTask[] {
    return this.pool.lifecycle.shutdownNow().unstarted;
  }

  async awaitTermination(timeoutMs = Infinity): Promise<boolean> {
    return this.waitForTermination(checkDuration('timeoutMs', timeoutMs));
  }

  async shutdownGracefully(options: GracefulShutdownOptions = {}): Promise<ShutdownReport> {
    const { timeoutMs, forceTimeoutMs } = checkGracefulOptions(options);
    this.shutdown();
    if (await this.waitForTermination(timeoutMs, options.signal))
      return { terminated: true, unstarted: [], interrupted: [], stuck: [] };
    const { unstarted, interrupted } = this.pool.lifecycle.shutdownNow();
    const terminated = await this.waitForTermination(forceTimeoutMs);
    return { terminated, unstarted, interrupted, stuck: this.threads() };
  }

  async close(): Promise<void> {
    this.shutdown();
    await this.waitForTermination(Infinity);
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  /** Keeps the process alive while it waits, unless the pool is running and the wait has no end. */
  private waitForTermination(timeoutMs: number, signal?: AbortSignal): Promise<boolean> {
    const { lifecycle } = this.pool;
    if (lifecycle.state === TERMINATED || signal?.aborted) return Promise.resolve(lifecycle.state === TERMINATED);
    return new Promise((resolve) => {
      const end = (): void => {
        timer.cancel();
        signal?.removeEventListener('abort', end);
        lifecycle.terminationListeners.delete(end);
        resolve(lifecycle.state === TERMINATED);
      };
      const timer = systemClock.setTimer(end, timeoutMs, timeoutMs !== Infinity || this.state !== 'running');
      signal?.addEventListener('abort', end);
      lifecycle.terminationListeners.add(end);
    });
  }
}
