import type { ErrorOrigin, Executor, PoolStats } from '../api/executor.js';
import type { TaskOptions } from '../api/task.js';
import type { Clock } from '../platform/clock.js';
import { Admission } from './admission.js';
import type { Backend, BackendEvents, Severity, WorkerExit } from './backend.js';
import { Control } from './control.js';
import { Deadlines } from './deadlines.js';
import { Exits } from './exits.js';
import { Hooks } from './hooks.js';
import { Interrupts } from './interrupts.js';
import { Operations } from './operations.js';
import { Outcomes } from './outcomes.js';
import { Placement } from './placement.js';
import { Refusals } from './refusal.js';
import { type Lifecycle, RUNNING, STOP } from './run-state.js';
import type { Settings } from './settings.js';
import { Shutdown } from './shutdown.js';
import { Sizing } from './sizing.js';
import type { EndStatus, Task } from './task.js';
import { TaskList } from './task-list.js';
import type { Worker } from './worker.js';
import { Workers } from './workers.js';
import { Workload } from './workload.js';

export interface PoolOptions<Kind extends Backend> {
  readonly name: string;
  /** What plugins and policies are given as the pool. */
  readonly executor: Executor;
  readonly settings: Settings;
  readonly clock: Clock;
  /** Must not throw. */
  readonly onUncaughtError: (error: unknown, origin: ErrorOrigin) => void;
  readonly makeBackend: (events: BackendEvents) => Kind;
}

/**
 * The state machine that both executors run on. It does no I/O and belongs to one thread, so it has no locks. This class
 * builds the parts, each on those before it, and passes the backend's events on to them. Each part declares in its own
 * `Parts` which of the others it uses, and can see no more.
 */
export class Pool<Kind extends Backend = Backend> implements BackendEvents {
  readonly name: string;
  readonly executor: Executor;
  readonly settings: Settings;
  readonly lifecycle: Lifecycle = { state: RUNNING };
  readonly waiting = new TaskList();
  readonly operations: Operations;
  readonly backend: Kind;
  readonly hooks: Hooks;
  readonly workers: Workers;
  readonly workload: Workload;
  readonly sizing: Sizing;
  readonly outcomes: Outcomes;
  readonly exits: Exits;
  readonly interrupts: Interrupts;
  readonly deadlines: Deadlines;
  readonly placement: Placement;
  readonly refusals: Refusals;
  readonly admission: Admission;
  readonly control: Control;
  readonly shutdown: Shutdown;
  private readonly onUncaughtError: PoolOptions<Kind>['onUncaughtError'];
  private lastTaskId = 0;
  private uncaughtErrorCount = 0;

  constructor({ name, executor, settings, clock, onUncaughtError, makeBackend }: PoolOptions<Kind>) {
    this.name = name;
    this.executor = executor;
    this.settings = settings;
    this.onUncaughtError = onUncaughtError;
    this.operations = new Operations(clock, this);
    this.backend = makeBackend(this);
    this.hooks = new Hooks(this);
    this.workers = new Workers(name, this.backend, this.operations);
    this.workload = new Workload(this.workers, settings, this.backend, this.reportError);
    this.sizing = new Sizing(this);
    this.outcomes = new Outcomes(this);
    this.exits = new Exits(this);
    this.interrupts = new Interrupts(this);
    this.deadlines = new Deadlines(this);
    this.placement = new Placement(this);
    this.refusals = new Refusals(this);
    this.admission = new Admission(this);
    this.control = new Control(this);
    this.shutdown = new Shutdown(this);
  }

  // What follows every operation.

  rebalance(): void {
    if (this.interrupts.doomed.size > 0) this.interrupts.reviewDoomed();
    this.sizing.rebalance();
    this.workload.feed();
    if (this.workload.isHalted || this.control.pauseHold !== undefined) this.control.holdWhilePaused();
    if (this.workers.leaving.size > 0) this.exits.watchLeavingThreads(this.lifecycle.state >= STOP);
  }

  settle(): void {
    const { admission, operations, waiting } = this;
    if (waiting.size > 0) admission.admitWaiters();
    this.backend.dispatch();
    if (this.lifecycle.state === RUNNING && this.control.watchers.size === 0) return;
    const hasTaskInHand = admission.isAdmittingWaiter || this.refusals.deciding > 0 || this.shutdown.isRescuing;
    if (waiting.size > 0 || hasTaskInHand || operations.hasNotifications) return;
    this.control.tellWatchers();
    this.shutdown.tryTerminate();
  }

  keepsProcessAlive(): boolean {
    return !this.backend.daemon;
  }

  // The backend's events.

  threadReady(worker: Worker): void {
    this.workers.ready(worker);
    this.exits.resetTimer(worker);
    this.exits.reportHeldFailure();
    this.hooks.threadStarted(worker);
  }

  threadWornOut(worker: Worker): void {
    if (this.workers.dismiss(worker, 'recycled')) this.sizing.replace(worker);
  }

  threadExited(worker: Worker, exit: WorkerExit, tasks: readonly Task[], told: boolean): void {
    this.exits.exited(worker, exit, tasks, told);
  }

  taskStarted(task: Task, worker: Worker, startedAt: number): void {
    this.deadlines.started(task, startedAt);
    this.hooks.started(task, worker, startedAt);
  }

  taskPaused(task: Task): void {
    this.workload.pause(task);
  }

  taskResumed(task: Task): void {
    this.workload.unpause(task);
  }

  taskFinished(
    task: Task,
    worker: Worker,
    succeeded: boolean,
    value: unknown,
    startedAt: number,
    endedAt: number,
  ): void {
    worker.completed++;
    this.workload.remove(task);
    this.outcomes.finish(task, worker, succeeded, value, startedAt, endedAt);
    this.sizing.reconsider(worker);
  }

  taskExpired(task: Task): void {
    this.workload.remove(task);
    const { status, error } = task.extras!.earlyOutcome ?? {
      status: 'failed',
      error: this.outcomes.queueTimeoutError(task),
    };
    this.outcomes.drop(task, status, error, false);
    this.sizing.trim();
  }

  // Requests, from the backend and from the executor.

  nextTaskId(): number {
    return ++this.lastTaskId;
  }

  submitSubtask(task: Task, parent: Task, options: TaskOptions | undefined): void {
    this.admission.submitSubtask(task, parent, options);
  }

  abort(task: Task, status: EndStatus, error: unknown, severity: Severity): boolean {
    return this.operations.run(() => this.interrupts.abort(task, status, error, severity));
  }

  callWithHooks(task: Task, worker: Worker, startedAt: number, body: () => unknown): unknown {
    this.hooks.announce(task, worker, startedAt);
    return this.hooks.call(task, body);
  }

  readonly reportError = (error: unknown, origin?: ErrorOrigin): void => {
    this.uncaughtErrorCount++;
    const tell = (): void => this.onUncaughtError(error, { ...origin, poolName: this.name });
    if (this.operations.isOpen) this.operations.later(tell);
    else tell();
  };

  // Questions.

  get threadCount(): number {
    return this.workers.size;
  }

  get wantsStarts(): boolean {
    return this.hooks.watchStarts;
  }

  get wantsRuns(): boolean {
    return this.hooks.watchRuns;
  }

  get wantsInputs(): boolean {
    return this.hooks.rescues;
  }

  get waitsForConsumers(): boolean {
    return this.workload.paused.size > 0 && this.workload.hasOnlyFullStreams();
  }

  /** Brings the figures up to date. From inside a hook or a queue they stay as they are. */
  refresh(): void {
    const { operations, backend } = this;
    if (!operations.isOpen && !operations.isNotifying && backend.hasEvents())
      operations.runQuietly(() => backend.collect());
  }

  /** The figures as last seen. */
  snapshot(): PoolStats {
    const { workers, workload, outcomes, settings, backend } = this;
    const hasStopped = this.lifecycle.state >= STOP;
    const { running, waiting } = this.misplacedTasks();
    const queueSize = workload.queueSize - running.length + waiting.length;
    return {
      // After `shutdownNow` every thread has been let go, and only those that still run a task count.
      poolSize: hasStopped ? workers.all().filter((worker) => backend.tasksOf(worker).length > 0).length : workers.size,
      activeCount: workload.size - queueSize,
      largestPoolSize: workers.largestSize,
      queueSize,
      queuedBytes: workload.queuedBytes - bytesOf(running) + bytesOf(waiting),
      waitingCount: this.waiting.size + workload.held.size,
      taskCount: outcomes.completedCount + workload.size,
      completedTaskCount: outcomes.completedCount,
      failedTaskCount: outcomes.failedCount,
      rejectedCount: this.refusals.count,
      uncaughtErrorCount: this.uncaughtErrorCount,
      paused: workload.isHalted && !hasStopped,
      corePoolSize: settings.corePoolSize,
      maximumPoolSize: settings.maximumPoolSize,
      tasksPerThread: settings.tasksPerThread,
      keepAliveMs: settings.keepAliveMs,
      allowCoreThreadTimeOut: settings.allowCoreThreadTimeOut,
      queueCapacity: settings.queueCapacity,
      maxQueuedBytes: settings.maxQueuedBytes,
      growth: settings.growth,
      interruptGraceMs: settings.interruptGraceMs,
    };
  }

  queuedTasks(): Task[] {
    const { running, waiting } = this.misplacedTasks();
    const queued = this.workload.queued().filter((task) => !running.includes(task));
    return queued.concat(waiting).sort((one, other) => one.id - other.id);
  }

  /**
   * Tasks that run though their position makes them queued, and those that wait in their stead. A task that has lent its
   * place may go on before the borrower has ended, a leaving thread's places no longer count, and a task with a
   * `threadKey` is given its thread's place at once, even if one without is still running there.
   */
  private misplacedTasks(): { running: Task[]; waiting: Task[] } {
    const { workload, workers, backend } = this;
    const isRunning = (task: Task): boolean => backend.workerOf(task) !== undefined;
    const waiting = workload.keyedInPlaces().filter((task) => !isRunning(task));
    let extraPlaces = workload.resumedCount;
    for (const worker of workers.leaving) extraPlaces += backend.tasksOf(worker).length;
    const most = extraPlaces + waiting.length;
    const running = most === 0 ? [] : workload.publishedAhead().filter(isRunning).slice(0, most);
    return { running, waiting: waiting.slice(0, Math.max(0, running.length - extraPlaces)) };
  }
}

function bytesOf(tasks: readonly Task[]): number {
  return tasks.reduce((bytes, task) => bytes + task.inputBytes, 0);
}
