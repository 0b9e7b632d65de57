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
import type { TaskInfo, UnstartedTask } from '../api/task.js';
import { checkOption, checkOptions, optionRules } from '../options.js';
import { systemClock } from '../platform/clock.js';
import { availableParallelism } from '../platform/host.js';
import type { Backend, BackendEvents } from '../pool/backend.js';
import { checkPlugin } from '../pool/hooks.js';
import { Pool } from '../pool/pool.js';
import { RUNNING, STATE_NAMES, TERMINATED } from '../pool/run-state.js';
import { Settings } from '../pool/settings.js';
import { addLivePool, nextPoolName } from './live-pools.js';
import { DEFAULT_FORCE_TIMEOUT_MS, DEFAULT_TIMEOUT_MS } from './shutdown-defaults.js';
import { uncaughtErrorHandler } from './uncaught-errors.js';

/** @internal */
export interface ExecutorKind {
  readonly sizeLimit: number;
  makeBackend(events: BackendEvents, creationStack: string): Backend;
}

/** All that the two executors share, which is everything but how work is named. */
export abstract class BaseExecutor implements Executor {
  readonly name: string;
  abstract readonly hasThreads: boolean;
  readonly creationStack: string;
  /** @internal */
  protected readonly pool!: Pool;

  /** @internal Each option has passed its rule. */
  protected constructor(options: ExecutorOptions, kind: ExecutorKind) {
    const { name, plugins = [] } = options;
    plugins.forEach(checkPlugin);
    const settings = new Settings(options, availableParallelism(), kind.sizeLimit);
    const onUncaughtError = uncaughtErrorHandler(options.onUncaughtError);
    const trace = { stack: '' };
    Error.captureStackTrace(trace, new.target);
    this.creationStack = String(trace.stack).replace(/^.*\n?/, '');
    this.name = name ?? nextPoolName();
    const pool = new Pool({
      name: this.name,
      executor: this,
      settings,
      clock: systemClock,
      onUncaughtError,
      makeBackend: (events) => kind.makeBackend(events, this.creationStack),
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
    return STATE_NAMES[this.pool.lifecycle.state]!;
  }

  stats(): PoolStats {
    this.pool.refresh();
    return this.pool.snapshot();
  }

  threads(): ThreadStatus[] {
    const { workers } = this.pool;
    this.pool.refresh();
    return workers.all().map((worker) => workers.describe(worker));
  }

  queuedTasks(): TaskInfo[] {
    this.pool.refresh();
    return this.pool.queuedTasks().map((task) => task.describe());
  }

  use<State>(plugin: Plugin<State>): () => void {
    return this.pool.hooks.attach(plugin);
  }

  reconfigure(changes: Reconfiguration): void {
    this.pool.control.reconfigure(changes);
  }

  prestartAllCoreThreads(): Promise<number> {
    return this.pool.control.prestart(Infinity);
  }

  async prestartCoreThread(): Promise<boolean> {
    return (await this.pool.control.prestart(1)) === 1;
  }

  cancelQueued(): UnstartedTask[] {
    return this.pool.shutdown.cancelQueued();
  }

  pause(): void {
    this.pool.control.pause();
  }

  resume(): void {
    this.pool.control.resume();
  }

  whenIdle(): Promise<void> {
    return this.pool.control.whenIdle();
  }

  recycleThreads(): Promise<void> {
    return this.pool.control.recycleThreads();
  }

  reportError(error: unknown, origin?: ErrorOrigin): void {
    this.pool.reportError(error, origin);
  }

  shutdown(): void {
    this.pool.shutdown.shutdown();
  }

  shutdownNow(): UnstartedTask[] {
    return this.pool.shutdown.shutdownNow().unstarted;
  }

  async awaitTermination(timeoutMs = Infinity): Promise<boolean> {
    return this.waitForTermination(checkOption('timeoutMs', timeoutMs, optionRules.duration));
  }

  async shutdownGracefully(options: GracefulShutdownOptions = {}): Promise<ShutdownReport> {
    const { duration, signal } = optionRules;
    checkOptions(options, { timeoutMs: duration, forceTimeoutMs: duration, signal });
    const { timeoutMs = DEFAULT_TIMEOUT_MS, forceTimeoutMs = DEFAULT_FORCE_TIMEOUT_MS } = options;
    this.shutdown();
    if (await this.waitForTermination(timeoutMs, options.signal))
      return { terminated: true, unstarted: [], interrupted: [], stuck: [] };
    const { unstarted, interrupted } = this.pool.shutdown.shutdownNow();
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

  /**
   * A wait with no end leaves it to the pool's work to keep the process alive, unless that is a daemon's. If a dropped
   * stream is all that is left, the event loop then runs dry, which is the sign to close the stream.
   */
  private waitForTermination(timeoutMs: number, signal?: AbortSignal): Promise<boolean> {
    const { lifecycle, shutdown, backend } = this.pool;
    if (lifecycle.state === TERMINATED || signal?.aborted) return Promise.resolve(lifecycle.state === TERMINATED);
    return new Promise((resolve) => {
      const end = (): void => {
        timer.cancel();
        signal?.removeEventListener('abort', end);
        shutdown.terminationListeners.delete(end);
        resolve(lifecycle.state === TERMINATED);
      };
      const timer = systemClock.setTimer(
        end,
        timeoutMs,
        timeoutMs !== Infinity || (backend.daemon && lifecycle.state !== RUNNING),
      );
      signal?.addEventListener('abort', end);
      shutdown.terminationListeners.add(end);
    });
  }
}
