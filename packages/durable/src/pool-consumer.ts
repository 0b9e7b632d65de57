import { setTimeout as sleep } from 'node:timers/promises';
import {
  AsyncContext,
  type Executor,
  type Plugin,
  type TaskEnd,
  type TaskInfo,
  ThreadCrashError,
  type ThreadPoolExecutor,
  ThreadStartError,
} from '@threadwright/core';
import { type BacklogTask, PLUGIN_NAME } from './attachment.js';
import { messageOf, ProcessDiedError } from './errors.js';
import { decodeRecord, encodeFailure, type Payload } from './format/record.js';
import { MissingTasks, saysTaskIsMissing } from './missing-tasks.js';
import type { Settings } from './options.js';
import { SharedLock } from './shared-lock.js';
import type { BacklogStore, Consumer, Delivery, Verdict } from './store.js';

/** How long to keep a task that the pool would not start, so that a broken pool does not spin on the store. */
const UNSTARTED_PAUSE_MS = 1_000;

/** Tasks this quick would leave the threads idle between commits. Slower ones are better left for any process to take. */
const QUICK_MS = 10;
const SLOW_LEASES_PER_THREAD = 2;

/** A stored task belongs to no request: not the one that made the pool, nor the one whose `add` woke the store. */
const neutralScope = new AsyncContext('ThreadwrightBacklog');

type End = Pick<TaskEnd, 'status' | 'error' | 'startedAt'>;

/** The `tag` of a submission that came from the store. */
export class Run {
  constructor(
    readonly consumer: PoolConsumer,
    readonly attachment: BacklogTask,
    /** Called when the task has really stopped, which for an interrupted one is after its future rejects. */
    readonly end: (end: End) => void,
  ) {}
}

/** Runs leased tasks on one pool, and decides what becomes of each. */
export class PoolConsumer implements Consumer {
  /** Takes no more leases, and resolves once those that it holds have ended. */
  readonly stop: () => Promise<void>;
  readonly #pool: ThreadPoolExecutor;
  readonly #settings: Settings;
  readonly #lock = new SharedLock();
  readonly #missingTasks = new MissingTasks();
  /** The ids of tasks that have one attempt left, and lost the one before with a thread that they may have shared. */
  readonly #crashedWithThread = new Set<string>();
  /** How many tasks in a row were quick. */
  #quickStreak = 0;

  constructor(pool: Executor, store: BacklogStore, settings: Settings) {
    if (!pool.hasThreads) throw new TypeError('A backlog needs a ThreadPoolExecutor: a closure cannot be stored');
    this.#pool = pool as ThreadPoolExecutor;
    this.#settings = settings;
    const runOf = ({ tag }: TaskInfo): Run | undefined =>
      tag instanceof Run && tag.consumer === this ? tag : undefined;
    // A plugin of its own, which stays until the last leased task has ended even if the backlog is detached.
    const detach = pool.use({
      name: PLUGIN_NAME,
      thread: { ...store.thread, optional: true },
      attach: (task) => runOf(task)?.attachment,
      afterExecute: (task, end) => {
        const run = runOf(task);
        if (!run) return;
        this.#quickStreak = end.endedAt - (end.startedAt ?? -Infinity) < QUICK_MS ? this.#quickStreak + 1 : 0;
        run.end(end);
      },
    } satisfies Plugin);
    const subscription = neutralScope.runInAsyncScope(() => store.consume(this));
    let stopped: Promise<void> | undefined;
    this.stop = () => (stopped ??= subscription.stop().then(detach));
  }

  limit(): number {
    const { maximumPoolSize, tasksPerThread } = this.#pool.stats();
    const places = maximumPoolSize * tasksPerThread;
    return Math.min(places * SLOW_LEASES_PER_THREAD + this.#quickStreak, places * this.#settings.leasesPerThread);
  }

  onError(error: unknown, willRetry = true): void {
    this.#pool.reportError(error, { willRetry });
  }

  async handle(delivery: Delivery): Promise<Verdict> {
    const { id, name, attempts, crashed } = delivery;
    const { maxAttempts } = this.#settings;
    if (this.#missingTasks.has(name)) return this.#postpone();
    let payload: Payload;
    try {
      if (crashed && attempts >= maxAttempts) {
        throw new ProcessDiedError(
          `Task "${name}" (${id}) was on attempt ${attempts}, its last, when its process died`,
        );
      }
      payload = decodeRecord(id, delivery.record);
    } catch (error) {
      this.#pool.reportError(error, { taskName: name });
      return { kind: 'bury', failure: encodeFailure(error), started: false };
    }

    // A task that kills its process or thread costs those beside it an attempt too, so a last one after that runs alone.
    const alone = (this.#crashedWithThread.delete(id) || crashed) && attempts + 1 >= maxAttempts;
    const turn = this.#lock.acquire(alone);
    if (turn) await turn;
    const end = await this.#run(delivery, payload);
    if (!alone) this.#lock.release();
    const verdict: Verdict = end.status === 'fulfilled' ? { kind: 'done' } : await this.#decide(delivery, end);
    if (!alone) return verdict;
    // Until the verdict is stored, the next task could still kill the process and so fail this one.
    let afterwards!: () => void;
    void new Promise<void>((resolve) => (afterwards = resolve)).then(() => this.#lock.release());
    return { ...verdict, afterwards };
  }

  #run({ id, name, attempts, receipt }: Delivery, { input, ...options }: Payload): Promise<End> {
    return new Promise((resolve) => {
      if (this.#pool.state !== 'running')
        return resolve({ status: 'cancelled', error: undefined, startedAt: undefined });
      const tag = new Run(this, { id, attempt: attempts + 1, receipt }, resolve);
      const submit = () => this.#pool.submitWhenReady(name, input, { ...options, tag });
      neutralScope.runInAsyncScope(submit).then(
        // The plugin's afterExecute brings the outcome.
        ({ future }) => void future.catch(() => {}),
        (error) => resolve({ status: 'failed', error, startedAt: undefined }),
      );
    });
  }

  async #decide({ id, name, attempts }: Delivery, { status, error, startedAt }: End): Promise<Verdict> {
    const started = startedAt !== undefined;
    if (!started && this.#pool.state !== 'running') return { kind: 'release', started };
    // Neither is the task's fault. Any other failure to start is, and counts as an attempt so that it ends.
    if (!started && (status === 'cancelled' || error instanceof ThreadStartError)) {
      if (status === 'failed') this.#pool.reportError(error, { taskName: name, willRetry: true });
      await sleep(UNSTARTED_PAUSE_MS);
      return { kind: 'release', started };
    }
    if (status === 'cancelled') return { kind: 'release', started };
    if (saysTaskIsMissing(error, name)) {
      if (this.#missingTasks.add(name)) this.#reportMissing(name, error);
      return this.#postpone();
    }

    const { maxAttempts, backoffMs, maxBackoffMs } = this.#settings;
    const willRetry = attempts + 1 < maxAttempts;
    this.#pool.reportError(error, { taskName: name, willRetry });
    const failure = encodeFailure(error);
    if (!willRetry) return { kind: 'bury', failure, started: true };
    if (attempts + 2 === maxAttempts && error instanceof ThreadCrashError && this.#pool.stats().tasksPerThread > 1)
      this.#crashedWithThread.add(id);
    const ceiling = Math.min(backoffMs * 2 ** Math.min(attempts, 32), maxBackoffMs);
    // Spread out, so that tasks which failed together do not all return together.
    return { kind: 'retry', failure, delayMs: Math.ceil(ceiling * (1 - Math.random() / 4)) };
  }

  #postpone(): Verdict {
    return { kind: 'release', started: false, delayMs: this.#missingTasks.nextDelayMs() };
  }

  #reportMissing(name: string, cause: unknown): void {
    const message = `Stored tasks named "${name}" wait in the backlog for a process that has them. ${messageOf(cause)}`;
    const error = Object.assign(new TypeError(message, { cause }), { code: (cause as { code: string }).code });
    this.#pool.reportError(error, { taskName: name, willRetry: true });
  }
}
