import type { Plugin } from '../../api/plugin.js';
import type { Callbacks } from '../../api/task-types.js';
import type { ThreadFactory } from '../../api/thread-factory.js';
import { TimeoutError } from '../../errors.js';
import { AsyncContext } from '../../platform/async-context.js';
import { clockOrigin } from '../../platform/clock.js';
import { soon } from '../../platform/event-loop.js';
import type { Backend, BackendEvents, LocalCall, WorkerExit } from '../../pool/backend.js';
import { crashError, startError } from '../../pool/exit-errors.js';
import type { Task } from '../../pool/task.js';
import type { Worker } from '../../pool/worker.js';
import { findTask } from '../../task-lookup.js';
import { InputStore } from '../../transport/input-store.js';
import { PAGE_BYTES, PAGE_COUNT, WINDOW_BYTES } from '../../transport/layout.js';
import { ANNOUNCE, BY_MESSAGE, type DyingMessage } from '../../transport/protocol.js';
import { takeMemory } from '../../transport/shared/reuse.js';
import { ThreadTask } from '../../transport/thread-task.js';
import { Transports } from '../../transport/transports.js';
import { Windows } from '../../transport/windows.js';
import { LocalContext } from '../local-context.js';
import { Broadcasts } from './broadcasts.js';
import { CallerHost } from './caller.js';
import type { Connection } from './connection.js';
import { releaseWhenCollected } from './forgotten-pools.js';
import { PoolThread, type ThreadOwner } from './pool-thread.js';
import { StallWatch } from './stall-watch.js';
import { TaskInputs } from './task-inputs.js';
import { Watchdog } from './watchdog.js';

/** A task whose threads keep dying just before they begin it may be the cause, so it fails after this many. */
const MOST_REOPENINGS = 3;

export interface ThreadBackendOptions {
  readonly factory: ThreadFactory;
  readonly tasksUrl: string;
  readonly callbacks: Callbacks | undefined;
  readonly tasksPerThread: number;
  readonly creationStack: string;
}

/** Runs tasks on a factory's threads. */
export class ThreadBackend implements Backend, ThreadOwner {
  readonly lookahead = 1024;
  /** Half of the pages that are reserved for published tasks. The rest is for those running, and for gaps. */
  readonly lookaheadBytes = (PAGE_COUNT / 4) * PAGE_BYTES;
  readonly events: BackendEvents;
  readonly factory: ThreadFactory;
  readonly callbacks: Callbacks | undefined;
  readonly connections = new Set<Connection>();
  readonly broadcasts: Broadcasts;
  daemon: boolean;
  private readonly options: ThreadBackendOptions;
  private readonly threads = new Map<number, PoolThread>();
  /** Undefined once the pool has terminated, so that its memory can go. */
  private transports: Transports | undefined;
  private readonly inputs: InputStore;
  private readonly taskInputs: TaskInputs;
  private readonly watchdog = new Watchdog(() => this.look());
  private readonly stallWatch = new StallWatch();
  private readonly reopenings = new WeakMap<Task, number>();

  constructor(events: BackendEvents, options: ThreadBackendOptions) {
    const { factory, tasksPerThread, creationStack } = options;
    const memory = takeMemory(WINDOW_BYTES);
    const inputs = new InputStore(memory);
    const parts = { windows: new Windows(memory), inputs, tasksPerThread, keepsInputs: () => events.wantsInputs };
    this.events = events;
    this.options = options;
    this.factory = factory;
    this.callbacks = options.callbacks;
    this.daemon = factory.daemon ?? false;
    this.inputs = inputs;
    this.transports = new Transports(parts, events.operations);
    this.broadcasts = new Broadcasts(events, this.threads, () => this.transports?.review());
    this.taskInputs = new TaskInputs(inputs, events, this.threads);
    releaseWhenCollected(this, { name: events.name, creationStack, connections: this.connections });
  }

  get needsThread(): boolean {
    return this.broadcasts.hasPending;
  }

  newTask(name: string, input: unknown): ThreadTask {
    const task = new ThreadTask(this.events.nextTaskId(), name, input);
    if (this.callbacks !== undefined) task.needExtras().asyncContext = new AsyncContext('ThreadwrightTask');
    return task;
  }

  /** Lets a stream's task yield more. Called outside an operation. */
  readonly giveCredit = (task: Task, count: number, bytes: number): void => {
    this.threadOf(task as ThreadTask)?.send({ type: 'credit', runId: (task as ThreadTask).runId, count, bytes });
    this.dispatch();
  };

  // Threads.

  start(worker: Worker): void {
    const { id, name, slot } = worker.info;
    const { tasksUrl: tasks, tasksPerThread } = this.options;
    const transports = this.transports!;
    let thread: PoolThread | undefined;
    try {
      thread = new PoolThread(this, transports, worker);
      const start = { id, slot, name, poolName: this.events.name, tasks, tasksPerThread, names: this.taskInputs.names };
      thread.connection.start(
        { ...start, clockOrigin: clockOrigin(), ...this.broadcasts.forNewThread() },
        transports.windows.common.words.buffer,
      );
    } catch (error) {
      thread?.remove();
      thread?.thread.terminate();
      soon(() => this.events.operations.run(() => this.reportExit(worker, { error }, [], undefined)));
      return;
    }
    this.daemon = thread.connection.daemon ?? false;
    this.threads.set(id, thread);
    this.broadcasts.join(thread);
  }

  retire(worker: Worker): void {
    const thread = this.threads.get(worker.info.id);
    if (thread === undefined) return;
    this.transports!.review();
    thread.send({ type: 'retire' });
    thread.hold = this.events.operations.setTimer(() => this, Infinity);
  }

  kill(worker: Worker): boolean {
    const thread = this.threads.get(worker.info.id);
    thread?.remove();
    for (const { task } of worker.abandoned) this.transports!.windows.of(task as ThreadTask).remove(task as ThreadTask);
    thread?.thread.terminate();
    return true;
  }

  recycle(worker: Worker): void {
    const thread = this.threads.get(worker.info.id);
    if (thread === undefined) return;
    thread.isRecycling = true;
    this.transports!.review();
    thread.send({ type: 'recycle' });
  }

  ping(worker: Worker): void {
    this.threads.get(worker.info.id)?.ping();
  }

  stepDone(thread: PoolThread, id: number, succeeded: boolean, value: unknown): void {
    this.broadcasts.done(thread, id, succeeded, value);
  }

  exited(thread: PoolThread, exit: WorkerExit, dying: DyingMessage | undefined): void {
    if (this.threads.get(thread.id) !== thread) return;
    const { windows } = this.transports!;
    this.collect();
    this.threads.delete(thread.id);
    const claimed = thread.remove();
    const lost = claimed.filter((task) => !this.mayReopen(task, dying));
    for (const task of lost) windows.of(task).remove(task);
    windows.reopen(claimed.filter((task) => !lost.includes(task)));
    this.reportExit(thread.worker, exit, lost, lost.length === 0 ? thread : undefined);
  }

  // Tasks.

  prepare(task: ThreadTask): void {
    this.taskInputs.prepare(task);
  }

  accept(task: ThreadTask): void {
    task.input = undefined;
    if (task.extras !== undefined) this.inputs.keep(task);
  }

  release(task: ThreadTask): void {
    this.inputs.release(task);
  }

  publish(task: ThreadTask): boolean {
    if (this.events.wantsStarts) task.header |= ANNOUNCE;
    return this.transports!.publish(task);
  }

  withdraw(task: ThreadTask): boolean {
    return this.transports!.withdraw(task);
  }

  interrupt(task: ThreadTask, reason: Error): void {
    this.threadOf(task)?.send({
      type: 'interrupt',
      runId: task.runId,
      timedOut: reason instanceof TimeoutError,
      message: reason.message,
    });
  }

  interruptBroadcasts(): void {
    this.broadcasts.interrupt();
  }

  collect(): void {
    this.transports?.collect();
  }

  dispatch(): void {
    if (this.broadcasts.hasPending) this.broadcasts.review();
    // A generator that only its consumer can move must not keep the process alive, since the consumer may be gone.
    if (this.transports?.dispatch()) this.watchdog.run(!this.daemon && !this.events.waitsForConsumers);
    else this.watchdog.idle();
  }

  install({ thread }: Plugin): () => void {
    return thread === undefined ? () => {} : this.broadcasts.install(thread);
  }

  close(): void {
    this.watchdog.stop();
    // A thread whose start failed on this side may not have died yet.
    this.transports!.close(this.connections.size === 0);
    this.transports = undefined;
  }

  // Questions.

  hasEvents(): boolean {
    return this.transports?.hasRecords() ?? false;
  }

  tasksOf(worker: Worker): ThreadTask[] {
    return worker.isKilled ? [] : (this.threads.get(worker.info.id)?.endpoint.tasks() ?? []);
  }

  workerOf(task: ThreadTask): Worker | undefined {
    return this.threadOf(task)?.worker;
  }

  startedAt(task: ThreadTask): number | undefined {
    return task.startedAt ?? this.threadOf(task)?.endpoint.startedAt(task);
  }

  hasEnded(task: ThreadTask): boolean {
    return this.threadOf(task)?.endpoint.hasEnded(task) ?? false;
  }

  isBlocked(worker: Worker, suspects: readonly Task[]): boolean {
    const thread = this.threads.get(worker.info.id);
    if (thread === undefined || thread.pingsOut === 0) return false;
    return !this.tasksOf(worker).some((task) => !suspects.includes(task) && thread.endpoint.isInCall(task));
  }

  activeMs(worker: Worker): number | undefined {
    return this.threads.get(worker.info.id)?.thread.activeMs?.();
  }

  readInput(task: ThreadTask): unknown {
    return this.taskInputs.read(task);
  }

  callLocally(task: ThreadTask, module: object | undefined, deadline: number): LocalCall | string {
    if (module === undefined) return 'the policy was not given the task module';
    if (task.extras?.stream !== undefined) return 'it is a stream';
    const context = new LocalContext(task, new CallerHost(this.events, this.callbacks), 'caller', deadline);
    return (
      this.broadcasts.threadState ?? {
        context,
        body: () => findTask(module, task.name).call(module, this.readInput(task), context),
      }
    );
  }

  private threadOf(task: ThreadTask): PoolThread | undefined {
    const id = this.transports?.windows.of(task).claimantOf(task);
    return id === undefined ? undefined : this.threads.get(id);
  }

  /** Whether a task that a dead thread had claimed is known not to have begun, and can go to another. */
  private mayReopen(task: ThreadTask, dying: DyingMessage | undefined): boolean {
    const lackedInput = (task.header & BY_MESSAGE) !== 0 && task.delivery === 'unsent';
    const neverBegan =
      lackedInput || (dying !== undefined && !dying.begun.includes(task.runId) && task.delivery !== 'moved');
    if (!neverBegan || task.extras?.earlyOutcome !== undefined) return false;
    const count = (this.reopenings.get(task) ?? 0) + 1;
    this.reopenings.set(task, count);
    task.startedAt = undefined;
    return count <= MOST_REOPENINGS;
  }

  /** `idle` is the thread if it died with no task, in which case a broadcast may have killed it. */
  private reportExit(worker: Worker, exit: WorkerExit, tasks: readonly Task[], idle: PoolThread | undefined): void {
    const { broadcasts } = this;
    // A thread that retires may not have heard of the last broadcasts that it was sent.
    const crashed = !worker.isLoading && !worker.leftAsPlanned(exit);
    let told = crashed && idle !== undefined && broadcasts.blame(idle, crashError(worker, undefined, exit));
    if (worker.state === 'starting') told = broadcasts.failIfStranded(startError(worker, exit));
    this.events.threadExited(worker, exit, tasks, told);
  }

  /** False if no task is out. */
  private look(): boolean {
    const { events } = this;
    const transports = this.transports!;
    if (transports.windows.size === 0) {
      transports.release();
      return false;
    }
    events.operations.change(() => transports.unstick(), undefined);
    this.stallWatch.look(events, transports.windows, this.threads);
    return true;
  }
}
