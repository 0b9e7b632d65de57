import type { ThreadStatus } from '../api/executor.js';
import type { ThreadExitReason } from '../api/plugin.js';
import type { Backend } from './backend.js';
import { Launcher } from './launcher.js';
import type { Operations } from './operations.js';
import { Worker } from './worker.js';

/** The pool's threads and their states. One that leaves stops counting at once, but delays termination until it exits. */
export class Workers {
  size = 0;
  largestSize = 0;
  readonly launcher: Launcher;
  readonly leaving = new Set<Worker>();
  /** Those that count, by slot. */
  private readonly members = new Map<number, Worker>();
  /** No lower slot is free. */
  private firstFreeSlot = 1;
  private lastId = 0;
  private readonly poolName: string;
  private readonly backend: Backend;
  private readonly operations: Operations;

  constructor(poolName: string, backend: Backend, operations: Operations) {
    this.poolName = poolName;
    this.backend = backend;
    this.operations = operations;
    this.launcher = new Launcher(backend, operations);
  }

  get isEmpty(): boolean {
    return this.size === 0 && this.leaving.size === 0;
  }

  all(): Worker[] {
    return [...this.members.values(), ...this.leaving];
  }

  /** The order in which to let threads go. The highest slot was filled last, so its thread is the least warm. */
  highestSlotFirst(): Worker[] {
    return [...this.members.values()].sort((one, other) => other.slot - one.slot);
  }

  isMember(worker: Worker): boolean {
    return this.members.get(worker.slot) === worker;
  }

  isSlotTaken(slot: number): boolean {
    return this.members.has(slot);
  }

  /** With no slot given, or one that is taken, the thread gets the lowest that is free. */
  add(wantedSlot?: number): Worker {
    while (this.members.has(this.firstFreeSlot)) this.firstFreeSlot++;
    const slot = wantedSlot === undefined || this.members.has(wantedSlot) ? this.firstFreeSlot : wantedSlot;
    const worker = new Worker(++this.lastId, slot, this.poolName, this.operations.clock.now());
    this.members.set(slot, worker);
    this.largestSize = Math.max(this.largestSize, ++this.size);
    this.launcher.delayed.add(worker);
    this.launcher.proceed();
    return worker;
  }

  ready(worker: Worker): void {
    if (worker.state === 'starting') worker.state = 'ready';
    else if (worker.state === 'unwanted') worker.state = 'retiring';
    worker.idleSince = this.operations.clock.now();
    this.launcher.succeeded(worker);
    worker.endStart();
  }

  /** Lets a thread go. False if it had already left the pool. */
  dismiss(worker: Worker, reason: ThreadExitReason, startFailure?: Error): boolean {
    if (!this.leave(worker)) return false;
    worker.exitReason = reason;
    if (worker.state === 'delayed') worker.state = 'exited';
    else {
      worker.state = worker.state === 'ready' ? 'retiring' : 'unwanted';
      this.leaving.add(worker);
      this.backend.retire(worker);
    }
    worker.endStart(startFailure);
    return true;
  }

  /** Ends a leaving thread by force. */
  kill(worker: Worker): void {
    worker.state = 'killed';
    worker.exitReason = 'killed';
    if (!this.backend.kill(worker)) this.launcher.freeSlot(worker);
  }

  giveUpOn(worker: Worker): void {
    worker.state = 'stuck';
    this.launcher.freeSlot(worker);
  }

  exited(worker: Worker): void {
    this.leave(worker);
    this.leaving.delete(worker);
    this.launcher.freeSlot(worker);
    worker.state = 'exited';
    worker.exitTimer?.cancel();
  }

  describe(worker: Worker): ThreadStatus {
    const { backend } = this;
    const now = this.operations.clock.now();
    const runs = worker.isKilled
      ? worker.abandoned
      : backend.tasksOf(worker).map((task) => ({ task, startedAt: backend.startedAt(task) ?? now }));
    let state: ThreadStatus['state'] = worker.isLoading ? 'starting' : 'idle';
    if (worker.isKilled) state = 'terminating';
    else if (runs.length > 0) state = 'running';
    else if (worker.exitReason !== undefined) state = 'retiring';
    const tasks = runs
      .map(({ task, startedAt }) => ({ ...task.describe(), startedAt }))
      .sort((one, other) => one.startedAt - other.startedAt);
    return {
      ...worker.info,
      state,
      createdAt: worker.createdAt,
      completedTaskCount: worker.completed,
      activeMs: backend.activeMs?.(worker),
      task: tasks[0],
      startedAt: tasks[0]?.startedAt,
      tasks,
    };
  }

  private leave(worker: Worker): boolean {
    if (!this.isMember(worker)) return false;
    this.members.delete(worker.slot);
    this.size--;
    this.firstFreeSlot = Math.min(this.firstFreeSlot, worker.slot);
    this.launcher.forget(worker);
    return true;
  }
}
