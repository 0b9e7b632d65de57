import type { Closure } from '../api/task.js';
import { Context } from '../context.js';
import { invalidOption } from '../options.js';
import { queueMicrotask, setImmediate } from '../platform/timers.js';
import type { Crew, Timer } from '../pool/crew.js';
import { isInterruptEcho } from '../pool/outcomes.js';
import type { Pool } from '../pool/pool.js';
import { ENDED, type Task } from '../pool/task.js';
import type { Worker } from '../pool/worker.js';
import type { ClosureTask } from './closure-task.js';
import { type Finish, Place } from './place.js';

/** Closures that never wait would follow one another for ever. After this long, queued ones let the event loop turn. */
const TURN_MS = 2;
const STARTS_PER_READING_MASK = 31;

/** Runs closures on the owner's event loop. */
export class ClosureCrew implements Crew {
  readonly lookahead = 0;
  readonly lookaheadBytes = 0;
  readonly daemon = false;
  private readonly pool: Pool;
  private readonly places = new Map<Worker, Place>();
  private readonly idle: Place[] = [];
  /** Reading the clock would be a tenth of a closure's cost, so most starts are stamped together, once a turn. */
  private readonly unstamped: Place[] = [];
  /** Published and not begun: waiting for the next turn, or for a place after a hook has called back into the pool. */
  private readonly open: ClosureTask[] = [];

  /** Keeps the process alive while there is work. It is set only by work that outlasts a turn of the event loop. */
  private hold: Timer | undefined = undefined;
  private awaitsTurn = false;
  private turnEndsAt = 0;
  private isTurnOver = false;
  private startsInTurn = 0;
  /** Whether a task's end is being handled, which is when queued tasks are published. */
  private isFinishing = false;

  constructor(pool: Pool) {
    this.pool = pool;
  }

  start(worker: Worker): void {
    const place = new Place(worker, this.finish);
    this.places.set(worker, place);
    this.idle.push(place);
    // Hooks must not run in the middle of the admission that starts it.
    queueMicrotask(() => {
      this.announce(worker);
      this.runOpenTasks();
    });
  }

  retire(worker: Worker): void {
    const place = this.places.get(worker)!;
    if (place.task !== undefined) return;
    this.idle.splice(this.idle.lastIndexOf(place), 1);
    this.exit(worker);
  }

  /** A closure cannot be killed. Its place is given to another, and it counts as stuck until it settles. */
  kill(): void {}

  abandon(): void {}

  taskOf(worker: Worker): Task | undefined {
    const task = this.places.get(worker)?.task;
    return task?.place === undefined ? undefined : task;
  }

  startedAt(worker: Worker): number {
    if (this.unstamped.length > 0) this.stampStarts();
    return worker.taskStartedAt;
  }

  prepare(task: Task): void {
    if (typeof task.input !== 'function') throw invalidOption('A task', task.input, 'a function');
    if (task.extras?.transfer !== undefined)
      throw invalidOption('transfer', task.extras.transfer, 'left out for a closure');
  }

  accept(): void {}

  readInput(task: Task): unknown {
    return task.input;
  }

  release(): void {}

  findOnCaller(task: Task): ReturnType<Crew['findOnCaller']> {
    return task.input as Closure<unknown>;
  }

  publish(task: ClosureTask): void {
    const mustWait = this.open.length > 0 || (this.isTurnOver && this.isFinishing);
    const place = mustWait ? undefined : this.idle.pop();
    if (place === undefined) this.open.push(task);
    else this.run(task, place);
  }

  withdraw(task: ClosureTask): boolean {
    if (task.place === undefined) this.open.splice(this.open.indexOf(task), 1);
    return task.place === undefined;
  }

  runnerOf(task: ClosureTask): Worker | undefined {
    return task.place?.worker;
  }

  /** Abort listeners are user code, and the pool may be in the middle of stopping, so they run a moment later. */
  interrupt(task: ClosureTask, reason: Error): void {
    const context = task.context!;
    context.markInterrupted(reason);
    queueMicrotask(() => task.scope.runInAsyncScope(context.interrupt, context, reason));
  }

  forget(task: ClosureTask): void {
    task.place = undefined;
    this.releaseIfLast();
  }

  collect(): boolean {
    return false;
  }

  collectPolitely(): boolean {
    return false;
  }

  install(): () => void {
    return () => {};
  }

  private announce(worker: Worker): void {
    if (worker.phase !== 'ready') this.pool.roster.threadReady(worker);
  }

  private exit(worker: Worker): void {
    this.places.delete(worker);
    queueMicrotask(() => this.pool.roster.threadExited(worker, { code: 0 }));
  }

  private runOpenTasks(): void {
    while (this.open.length > 0 && this.idle.length > 0 && !this.isTurnOver)
      this.run(this.open.shift()!, this.idle.pop()!);
  }

  private run(task: ClosureTask, place: Place): void {
    const { pool } = this;
    const { worker } = place;
    const { extras } = task;
    const closure = task.input as Closure<unknown>;
    const startedAt = extras === undefined && !pool.hooks.watchRuns ? undefined : pool.clock.now();
    const context = new Context(
      worker.info.name,
      pool.clock,
      extras?.attachments,
      extras && startedAt! + extras.timeoutMs,
    );
    task.place = place;
    task.context = context;
    place.task = task;
    if (startedAt === undefined) this.stampLater(place);
    else {
      place.stamped = true;
      worker.taskStartedAt = startedAt;
    }
    if (!this.awaitsTurn) {
      this.awaitsTurn = true;
      this.startsInTurn = 0;
      this.turnEndsAt = pool.clock.now() + TURN_MS;
      setImmediate(this.afterTurn);
    } else if ((++this.startsInTurn & STARTS_PER_READING_MASK) === 0)
      this.isTurnOver = pool.clock.now() > this.turnEndsAt;
    this.announce(worker);
    if (extras !== undefined && startedAt! > extras.startBy) {
      queueMicrotask(() => this.finish(place, undefined, undefined));
      return;
    }
    if (startedAt !== undefined) pool.hooks.started(task, worker, startedAt);
    let result: Promise<unknown>;
    try {
      result = Promise.resolve(
        task.scope.runInAsyncScope(pool.hooks.wrapsCalls ? this.wrap(task, closure) : closure, undefined, context),
      );
    } catch (error) {
      result = Promise.reject(error);
    }
    result.then(place.fulfilled, place.rejected);
  }

  private wrap(task: Task, closure: Closure<unknown>): Closure<unknown> {
    return (context) => this.pool.hooks.call(task, () => closure(context));
  }

  private stampLater(place: Place): void {
    if (!place.stamped) return;
    place.stamped = false;
    this.unstamped.push(place);
  }

  private readonly afterTurn = (): void => {
    this.awaitsTurn = false;
    this.isTurnOver = false;
    this.stampStarts();
    this.runOpenTasks();
    if (this.pool.workload.size > 0) this.hold ??= this.pool.setTimer(() => {}, Infinity);
    // Those that waited for this turn may all have been cancelled.
    else this.releaseIfLast();
  };

  private releaseIfLast(): void {
    if (this.hold === undefined || this.pool.workload.size > 1) return;
    this.hold.cancel();
    this.hold = undefined;
  }

  private stampStarts(): void {
    const now = this.pool.clock.now();
    for (let place = this.unstamped.pop(); place !== undefined; place = this.unstamped.pop()) {
      if (!place.stamped) place.worker.taskStartedAt = now;
      place.stamped = true;
    }
  }

  private readonly finish: Finish = (place, succeeded, value) => {
    const { pool } = this;
    const { worker } = place;
    const task = place.task!;
    place.task = undefined;
    if (worker.exitReason === undefined) this.idle.push(place);
    else this.exit(worker);
    if (task.state !== ENDED) this.releaseIfLast();
    this.isFinishing = true;
    if (task.state === ENDED) {
      const failed = succeeded === false && !isInterruptEcho(value);
      if (failed) pool.reportError(value, { taskName: task.name, threadName: worker.info.name });
    } else if (succeeded === undefined) pool.taskExpired(task);
    else if (task.extras === undefined && !pool.hooks.watchRuns)
      pool.taskFinished(task, worker, succeeded, value, 0, 0);
    else pool.taskFinished(task, worker, succeeded, value, this.startedAt(worker), pool.clock.now());
    this.isFinishing = false;
    if (this.open.length > 0) this.runOpenTasks();
  };
}
