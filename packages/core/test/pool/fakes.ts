import type { TaskOptions } from '../../src/api/task.js';
import type { Context } from '../../src/context.js';
import type { Clock, Timer } from '../../src/platform/clock.js';
import type { Backend, BackendEvents, LocalCall } from '../../src/pool/backend.js';
import { Task } from '../../src/pool/task.js';
import type { Worker } from '../../src/pool/worker.js';

// model.test.ts compiles this file, so the fakes cannot drift from the interfaces that they stand in for.

export class FakeClock implements Clock {
  time = 0;
  readonly timers = new Set<{ dueAt: number; callback: () => void; keepsProcessAlive: boolean }>();

  now = (): number => this.time;

  setTimer(callback: () => void, delayMs: number, keepsProcessAlive: boolean): Timer {
    const timer = { dueAt: this.time + Math.max(1, delayMs), callback, keepsProcessAlive };
    this.timers.add(timer);
    return { cancel: () => this.timers.delete(timer) };
  }

  advance(ms: number): void {
    const end = this.time + ms;
    for (;;) {
      const [timer] = [...this.timers].filter(({ dueAt }) => dueAt <= end).sort((a, b) => a.dueAt - b.dueAt);
      if (timer === undefined) break;
      this.timers.delete(timer);
      this.time = timer.dueAt;
      timer.callback();
    }
    this.time = end;
  }
}

export class FakeTask extends Task {
  readonly name = 'task';
  bytes = 0;
  /** Stands for a getter in the input, which copying runs. */
  onCopy = (): void => {};
  onCaller = (): unknown => this.id;

  resultBytes(): number {
    return 0;
  }
}

/** A task on a thread. It is only `'claimed'` until the thread begins it. A `'standing'` one is a generator at a `yield`. */
export interface FakeRun {
  readonly task: FakeTask;
  readonly thread: FakeThread;
  readonly startedAt: number;
  state: 'claimed' | 'running' | 'joining' | 'standing' | 'ended';
  subtaskCount: number;
  /** False once it is known that the task did not begin: it had expired, or it went back to the other threads. */
  counts: boolean;
}

export class FakeThread {
  readonly worker: Worker;
  runs: FakeRun[] = [];
  future: 'staying' | 'recycling' | 'worn out' | 'retiring' = 'staying';
  isReady = false;
  isKilled = false;
  isDead = false;
  isBlocked = false;
  unseenPauses = 0;
  /** The task that it had found when it last read its messages. It may claim that one whatever it has been sent since. */
  found: FakeTask | undefined = undefined;

  constructor(worker: Worker) {
    this.worker = worker;
  }

  get isAlive(): boolean {
    return !this.isKilled && !this.isDead;
  }

  get heldCount(): number {
    return this.runs.filter(({ state }) => state === 'claimed' || state === 'running').length;
  }
}

/** What the model learns from the backend. */
export interface Observer {
  starting(thread: FakeThread): void;
  accepted(task: FakeTask): void;
  claimed(run: FakeRun): void;
  began(run: FakeRun): void;
  interrupted(task: FakeTask): void;
  killing(thread: FakeThread): void;
  violated(rule: string): void;
  /** Called inside the pool's commands and questions, since real threads do not wait for those to end. */
  race(): void;
}

/** Threads that move only when the test says so. As with real ones, the pool sees a record only when it collects. */
export class FakeBackend implements Backend {
  readonly lookahead = 3;
  readonly lookaheadBytes = Infinity;
  readonly daemon = false;
  readonly needsThread = false;
  /** How many tasks may be open in one window. */
  windowSize = Infinity;
  readonly threads = new Map<Worker, FakeThread>();
  readonly open: FakeTask[] = [];
  /** Claimed, and not seen to finish. */
  readonly claims = new Map<Task, FakeRun>();
  readonly prepared = new Set<Task>();
  private unread: { thread: FakeThread; read(): void }[] = [];
  private readonly events: BackendEvents;
  private readonly tasksPerThread: number;
  private readonly observer: Observer;

  constructor(events: BackendEvents, tasksPerThread: number, observer: Observer) {
    this.events = events;
    this.tasksPerThread = tasksPerThread;
    this.observer = observer;
  }

  start(worker: Worker): void {
    this.command();
    const thread = new FakeThread(worker);
    this.observer.starting(thread);
    this.threads.set(worker, thread);
  }

  retire(worker: Worker): void {
    this.command();
    this.threads.get(worker)!.future = 'retiring';
  }

  kill(worker: Worker): boolean {
    this.command();
    const thread = this.threads.get(worker)!;
    this.observer.killing(thread);
    thread.isKilled = true;
    for (const { task } of worker.abandoned) this.claims.delete(task);
    this.unread = this.unread.filter((record) => record.thread !== thread);
    return true;
  }

  recycle(worker: Worker): void {
    this.command();
    const thread = this.threads.get(worker)!;
    if (thread.future === 'staying') thread.future = 'recycling';
  }

  prepare(task: FakeTask): void {
    if (this.events.operations.isOpen) this.observer.violated('An input is copied outside an operation');
    if (this.prepared.has(task)) return;
    task.onCopy();
    task.inputBytes = task.bytes;
    this.prepared.add(task);
  }

  accept(task: FakeTask): void {
    this.readInput(task);
    this.observer.accepted(task);
  }

  release(task: Task): void {
    this.prepared.delete(task);
  }

  publish(task: FakeTask): boolean {
    this.command();
    this.readInput(task);
    if (this.open.includes(task) || this.claims.has(task)) this.observer.violated('A task is published once at a time');
    if (this.open.filter((other) => slotOf(other) === slotOf(task)).length >= this.windowSize) return false;
    this.open.push(task);
    return true;
  }

  withdraw(task: FakeTask): boolean {
    this.command();
    const index = this.open.indexOf(task);
    if (index >= 0) this.open.splice(index, 1);
    return index >= 0;
  }

  interrupt(task: FakeTask): void {
    this.command();
    this.observer.interrupted(task);
  }

  collect(): void {
    this.command();
    for (let left = this.unread.length; left > 0; left--) this.unread.shift()?.read();
  }

  dispatch(): void {}

  hasEvents(): boolean {
    return this.unread.length > 0;
  }

  tasksOf(worker: Worker): Task[] {
    if (this.events.operations.isOpen) this.observer.race();
    return worker.isKilled ? [] : this.claimedBy(worker).map(({ task }) => task);
  }

  workerOf(task: Task): Worker | undefined {
    return this.claims.get(task)?.thread.worker;
  }

  startedAt(task: Task): number | undefined {
    return this.claims.get(task)?.startedAt;
  }

  isBlocked(worker: Worker): boolean {
    return this.threads.get(worker)!.isBlocked;
  }

  readInput(task: Task): unknown {
    if (!this.prepared.has(task)) this.observer.violated('An input is read only while it is stored');
    return task;
  }

  callLocally(task: FakeTask): LocalCall {
    const context: Pick<Context, 'interrupt'> = { interrupt: () => this.observer.interrupted(task) };
    return { context: context as Context, body: () => task.onCaller() };
  }

  // What a thread does by itself. Each does nothing where it is not possible.

  becomeReady(thread: FakeThread): void {
    if (thread.isReady || thread.isKilled) return;
    thread.isReady = true;
    this.events.operations.run(() => this.events.threadReady(thread.worker));
  }

  look(thread: FakeThread): void {
    const { future, heldCount, runs } = thread;
    const wantsTask = future === 'staying' || (future === 'recycling' && heldCount === 0 && runs.length > 0);
    const hasPlace = heldCount < this.tasksPerThread && thread.unseenPauses === 0;
    const isFree = thread.isReady && thread.isAlive && !runs.some(({ state }) => state === 'claimed');
    thread.found = wantsTask && hasPlace && isFree ? this.firstOpenFor(thread) : undefined;
  }

  claim(thread: FakeThread): void {
    const task = thread.found;
    thread.found = undefined;
    if (task === undefined || thread.isDead || task !== this.open.find((other) => slotOf(other) === slotOf(task)))
      return;
    if (slotOf(task) !== 0 && slotOf(task) !== thread.worker.slot) return;
    this.open.splice(this.open.indexOf(task), 1);
    const run: FakeRun = { task, thread, startedAt: this.now(), state: 'claimed', subtaskCount: 0, counts: true };
    thread.runs.push(run);
    this.claims.set(task, run);
    this.observer.claimed(run);
  }

  begin(thread: FakeThread): void {
    const run = thread.runs.find(({ state }) => state === 'claimed');
    if (run === undefined || !thread.isAlive) return;
    const { task, startedAt } = run;
    run.state = 'running';
    if (startedAt > (task.extras?.startBy ?? Infinity)) {
      this.end(run, () => {
        run.counts = false;
        this.events.taskExpired(task);
      });
    } else {
      this.observer.began(run);
      if (this.events.wantsStarts) this.write(thread, () => this.events.taskStarted(task, thread.worker, startedAt));
    }
  }

  /** Claims and begins a task with nothing in between. */
  take(thread: FakeThread): void {
    this.begin(thread);
    this.look(thread);
    this.claim(thread);
    this.begin(thread);
  }

  /** A parent may end without waiting for its subtasks. */
  finish(run: FakeRun, error?: () => Error): void {
    const { task, thread, startedAt } = run;
    if (!this.mayRunCode(run)) return;
    const endedAt = this.now();
    this.end(run, () =>
      this.events.taskFinished(task, thread.worker, error === undefined, error?.() ?? task.id, startedAt, endedAt),
    );
  }

  /** `make` is called as the owner reads the request. */
  fork(run: FakeRun, make: () => FakeTask, options: TaskOptions): void {
    const { events } = this;
    if (!this.mayRunCode(run)) return;
    run.subtaskCount++;
    this.write(run.thread, () => {
      const task = make();
      const { resolve, reject } = task;
      task.resolve = (value) => {
        run.subtaskCount--;
        resolve!(value);
      };
      task.reject = (error, chosen) => {
        run.subtaskCount--;
        reject!(error, chosen);
      };
      events.operations.later(() => events.submitSubtask(task, run.task, options));
    });
    if (run.state === 'running') this.pause(run, 'joining');
  }

  standAtYield(run: FakeRun): void {
    if (run.state === 'running' && this.mayRunCode(run)) this.pause(run, 'standing');
  }

  /** A parent goes on even if its place has been taken. A generator waits for one. */
  goOn(run: FakeRun): void {
    const { thread, state } = run;
    const isDue = state === 'standing' ? thread.heldCount < this.tasksPerThread : state === 'joining';
    if (!isDue || run.subtaskCount > 0 || !thread.isAlive) return;
    thread.found = undefined;
    run.state = 'running';
    this.write(thread, () => this.events.taskResumed(run.task));
  }

  wearOut(thread: FakeThread): void {
    if (thread.future === 'staying') thread.future = 'recycling';
  }

  /** Takes the next step towards its exit, if it is on its way there. */
  leave(thread: FakeThread): void {
    if (thread.isKilled) this.exit(thread, 1);
    else if (!thread.isReady || thread.runs.length > 0) return;
    else if (thread.future === 'retiring') this.exit(thread, 0);
    else if (thread.future === 'recycling') {
      thread.future = 'worn out';
      thread.found = undefined;
      this.events.operations.run(() => this.events.threadWornOut(thread.worker));
    }
  }

  exit(thread: FakeThread, code: number): void {
    const { events } = this;
    thread.isDead = true;
    events.operations.run(() => {
      this.collect();
      this.threads.delete(thread.worker);
      const lost: Task[] = [];
      for (const run of this.claimedBy(thread.worker)) {
        const { task } = run;
        this.claims.delete(task);
        run.counts = run.state !== 'claimed' || thread.isKilled || task.extras?.earlyOutcome !== undefined;
        if (run.counts) lost.push(task);
        else this.open.unshift(task);
      }
      for (const run of thread.runs) run.state = 'ended';
      events.threadExited(thread.worker, { code }, lost, false);
    });
  }

  private command(): void {
    if (!this.events.operations.isOpen) this.observer.violated('A command is given inside an operation');
    this.observer.race();
  }

  private now(): number {
    return this.events.operations.clock.now();
  }

  private claimedBy(worker: Worker): FakeRun[] {
    return [...this.claims.values()].filter(({ thread }) => thread.worker === worker);
  }

  private firstOpenFor({ worker }: FakeThread): FakeTask | undefined {
    const firsts = [0, worker.slot].flatMap((slot) => this.open.find((task) => slotOf(task) === slot) ?? []);
    return firsts.sort((one, other) => Number(!one.parent) - Number(!other.parent) || one.id - other.id)[0];
  }

  private mayRunCode({ state, thread }: FakeRun): boolean {
    return (state === 'running' || state === 'joining') && thread.isAlive;
  }

  private write(thread: FakeThread, read: () => void): void {
    thread.found = undefined;
    this.unread.push({ thread, read });
  }

  private pause(run: FakeRun, state: 'joining' | 'standing'): void {
    const { thread } = run;
    run.state = state;
    thread.unseenPauses++;
    this.write(thread, () => {
      this.events.taskPaused(run.task);
      this.events.operations.later(() => thread.unseenPauses--);
    });
  }

  private end(run: FakeRun, report: () => void): void {
    run.state = 'ended';
    run.thread.runs = run.thread.runs.filter((other) => other !== run);
    this.write(run.thread, () => {
      this.claims.delete(run.task);
      report();
    });
  }
}

function slotOf(task: Task): number {
  return task.extras?.slot ?? 0;
}
