import type { Plugin } from '../api/plugin.js';
import type { ThreadExit, ThreadFactory } from '../api/thread-factory.js';
import { Inputs } from '../channel/inputs.js';
import { ANNOUNCE, BY_MESSAGE, PAGE_BYTES, PAGE_COUNT, WINDOW_BYTES } from '../channel/layout.js';
import { Locker } from '../channel/locker.js';
import { Window } from '../channel/window.js';
import { TimeoutError } from '../errors.js';
import { queueMicrotask } from '../platform/timers.js';
import type { Crew } from '../pool/crew.js';
import { crashError, startError } from '../pool/exit-errors.js';
import type { Pool } from '../pool/pool.js';
import type { Worker } from '../pool/worker.js';
import { findTask } from '../task-lookup.js';
import { Chores } from './chores.js';
import { hrtimeAtClockZero } from './clock-origin.js';
import { Collector } from './collector.js';
import type { Connection } from './connection.js';
import { Dispatcher } from './dispatcher.js';
import { releaseWhenCollected } from './forgotten-pools.js';
import { Member } from './member.js';
import { Pump } from './pump.js';
import { TaskInputs } from './task-inputs.js';
import type { ThreadTask } from './thread-task.js';

/** With the lookahead, this many tasks must fit the window's slots with room to spare. */
export const MOST_THREADS = 2048;

/** Real threads, fed through the window. */
export class ThreadCrew implements Crew {
  readonly lookahead = 1024;
  /** Half of the pages that are reserved for published tasks. The rest is for those running, and for gaps. */
  readonly lookaheadBytes = (PAGE_COUNT / 4) * PAGE_BYTES;
  readonly daemon: boolean;
  readonly pool: Pool;
  readonly factory: ThreadFactory;
  readonly members = new Map<number, Member>();
  readonly connections = new Set<Connection>();
  /** The system gives it memory only where it is written. */
  readonly window = new Window<ThreadTask>(new SharedArrayBuffer(WINDOW_BYTES));
  readonly inputs = new Inputs(this.window.words.buffer);
  readonly dispatcher = new Dispatcher(this.window, this.members);
  readonly collector = new Collector();
  readonly chores = new Chores(this);
  /** How long the last task to finish ran. */
  lastTaskMs = 0;
  private readonly pump = new Pump(this);
  private readonly taskInputs = new TaskInputs(this.inputs, (name) => {
    for (const { connection } of this.members.values()) connection.send({ type: 'name', name });
  });
  private readonly tasksUrl: string;

  constructor(pool: Pool, factory: ThreadFactory, tasksUrl: string) {
    this.pool = pool;
    this.factory = factory;
    this.tasksUrl = tasksUrl;
    this.daemon = factory.daemon ?? false;
    releaseWhenCollected(this, {
      name: pool.name,
      creationStack: pool.executor.creationStack,
      connections: this.connections,
    });
  }

  start(worker: Worker): void {
    const { id, name } = worker.info;
    let member: Member | undefined;
    try {
      member = new Member(this, worker);
      const start = {
        id,
        name,
        tasks: this.tasksUrl,
        clockOrigin: hrtimeAtClockZero(),
        recycle: this.factory.recycle,
        names: this.taskInputs.names,
      };
      member.connection.start({ ...start, ...this.chores.forNewThread() }, this.window.words.buffer);
    } catch (error) {
      member?.connection.thread.terminate();
      queueMicrotask(() => this.reportExit(worker, { error }, undefined));
      return;
    }
    this.members.set(id, member);
    this.collector.add(member);
    this.chores.join(member);
  }

  retire(worker: Worker): void {
    const member = this.members.get(worker.info.id);
    if (member === undefined) return;
    member.connection.send({ type: 'retire' });
    member.hold = this.pool.setTimer(() => this, Infinity);
    // Nobody needs its load to end, and it may never.
    if (worker.phase !== 'ready' && member.chores.size === 0) this.pool.roster.killAfterGrace(worker);
    this.dispatcher.recount();
  }

  kill(worker: Worker): void {
    const member = this.members.get(worker.info.id);
    if (member === undefined) return;
    this.collector.remove(member);
    member.connection.thread.terminate();
    queueMicrotask(() => this.chores.review());
  }

  abandon(): void {
    queueMicrotask(() => this.chores.review());
  }

  /** `neverBegan` tells whether the thread is known to have died before it touched a task that it had claimed. */
  exited(member: Member, exit: ThreadExit, neverBegan: (task: ThreadTask) => boolean): void {
    if (this.members.get(member.id) !== member) return;
    this.collect();
    this.members.delete(member.id);
    this.collector.remove(member);
    this.dispatcher.freeSeatOf(member.id);
    member.hold?.cancel();
    member.worker.taskStartedAt = member.claimedAt;
    const task = this.taskOf(member.worker);
    if (task !== undefined && task.extras?.interruption === undefined && neverBegan(task)) this.window.reopen([task]);
    this.dispatcher.recount();
    this.reportExit(member.worker, exit, task === undefined ? member : undefined);
    // It may have died between taking the bell and ringing it.
    this.pump.wake();
  }

  taskOf(worker: Worker): ThreadTask | undefined {
    this.dispatcher.couriers.recall();
    return this.window.claimedBy(worker.info.id);
  }

  startedAt(worker: Worker): number {
    return this.members.get(worker.info.id)?.claimedAt ?? worker.taskStartedAt;
  }

  prepare(task: ThreadTask): void {
    this.taskInputs.prepare(task);
  }

  accept(task: ThreadTask): void {
    task.input = undefined;
    const transfer = task.takeTransferList();
    if (transfer !== undefined) this.inputs.keep(task, transfer);
  }

  readInput(task: ThreadTask): unknown {
    return this.taskInputs.read(task);
  }

  release(task: ThreadTask): void {
    this.inputs.release(task);
  }

  findOnCaller(task: ThreadTask, tasks: object | undefined): ReturnType<Crew['findOnCaller']> {
    if (tasks === undefined) return 'the policy was not given the task module';
    return (
      this.chores.threadState ?? ((context) => findTask(tasks, task.name).call(tasks, this.readInput(task), context))
    );
  }

  publish(task: ThreadTask): void {
    let header = task.header & ~(BY_MESSAGE | ANNOUNCE);
    if (!this.inputs.share(task)) header |= BY_MESSAGE;
    if (this.pool.hooks.watchStarts) header |= ANNOUNCE;
    task.header = header;
    // A thread would have to ask for this input, and the owner may be busy by then. A locker stays shut all the same,
    // since the result that made room for its task is likely to be as large, and is still here.
    const sendsAtOnce = (header & BY_MESSAGE) !== 0 && !(task.parcel instanceof Locker);
    const taker = sendsAtOnce ? this.dispatcher.findIdle() : undefined;
    this.window.publish(task, taker?.id);
    taker?.assign(task);
    this.dispatcher.dispatch();
    if (!this.pump.active) this.pump.wake();
  }

  withdraw(task: ThreadTask): boolean {
    const { window } = this;
    if (!window.withdraw(task) && !(this.dispatcher.couriers.recall() && window.withdraw(task))) return false;
    this.inputs.unshareIfScarce(task);
    this.restIfIdle();
    return true;
  }

  runnerOf(task: ThreadTask): Worker | undefined {
    return this.memberRunning(task)?.worker;
  }

  hasReported(task: ThreadTask): boolean {
    return this.memberRunning(task)?.courier?.hasReported(task) ?? false;
  }

  interrupt(task: ThreadTask, reason: Error): void {
    const mail = { position: task.position, timedOut: reason instanceof TimeoutError, message: reason.message };
    this.memberRunning(task)?.connection.send({ type: 'interrupt', ...mail });
  }

  interruptChores(): void {
    this.chores.interrupt();
  }

  /** Lets a stream's task yield `count` more values. */
  credit(task: ThreadTask, count: number): void {
    this.memberRunning(task)?.connection.send({ type: 'credit', position: task.position, count });
  }

  forget(task: ThreadTask): void {
    this.memberRunning(task)?.courier?.sent.pop();
    this.window.remove(task);
    this.restIfIdle();
  }

  collect(): boolean {
    if (!this.collector.collect(Infinity)) return false;
    this.restIfIdle();
    return true;
  }

  collectPolitely(): boolean {
    return this.pump.mayCollect() && this.collect();
  }

  install({ thread }: Plugin): () => void {
    return thread === undefined ? () => {} : this.chores.install(thread);
  }

  /** Call this after a thread without shared memory has reported. */
  changed(): void {
    this.dispatcher.dispatch();
    this.dispatcher.couriers.relieve();
    this.restIfIdle();
  }

  private restIfIdle(): void {
    if (this.window.size === 0 && this.pump.active) this.pump.wake();
  }

  private memberRunning(task: ThreadTask): Member | undefined {
    const id = this.window.claimantOf(task);
    return id === undefined ? undefined : this.members.get(id);
  }

  /** `idleMember` is the thread's member if it died with no task, in which case a broadcast may have killed it. */
  private reportExit(worker: Worker, exit: ThreadExit, idleMember: Member | undefined): void {
    const { chores, pool } = this;
    const failedToStart = worker.phase !== 'ready' && worker.exitReason === undefined;
    // A thread that retires may not have heard of the last broadcasts that it was sent.
    const crashed = worker.phase === 'ready' && !worker.leftAsPlanned(exit);
    let told = crashed && idleMember !== undefined && chores.blame(idleMember, crashError(worker, undefined, exit));
    if (failedToStart) told = chores.failIfStranded(startError(worker, exit));
    pool.roster.threadExited(worker, exit, told);
    chores.review();
  }
}
