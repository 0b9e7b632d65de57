import type { Closure } from '../../api/task.js';
import { isInterruptEcho } from '../../errors.js';
import { invalidOption } from '../../options.js';
import { type Timer, timeSlice } from '../../platform/clock.js';
import { soon } from '../../platform/event-loop.js';
import { ensureStack } from '../../platform/stack.js';
import type { Backend, BackendEvents, LocalCall } from '../../pool/backend.js';
import type { Task } from '../../pool/task.js';
import { refuseThreadOptions } from '../../pool/task-rules.js';
import type { Worker } from '../../pool/worker.js';
import { LocalContext, type LocalHost } from '../local-context.js';
import type { ClosureTask } from './closure-task.js';

/** Reading the clock would be a tenth of a closure's cost, so it is read for one start in so many. */
const STARTS_PER_READING_MASK = 31;

/** Stands in for a thread: room for one closure to run. */
class Place {
  readonly worker: Worker;
  task: ClosureTask | undefined = undefined;
  /** Undefined from when its task starts until the clock has been read for it. */
  startedAt: number | undefined = 0;
  /** Undefined for a task that did not run, because its queue timeout had passed. */
  succeeded: boolean | undefined = undefined;
  value: unknown = undefined;
  readonly fulfilled: (value: unknown) => void;
  readonly rejected: (error: unknown) => void;

  constructor(worker: Worker, ended: (place: Place, succeeded: boolean, value: unknown) => void) {
    this.worker = worker;
    this.fulfilled = (value) => ended(this, true, value);
    this.rejected = (error) => ended(this, false, error);
  }
}

/** Runs closures on the owner's event loop. */
export class InlineBackend implements Backend, LocalHost {
  readonly lookahead = 0;
  readonly lookaheadBytes = 0;
  readonly daemon = false;
  readonly needsThread = false;
  readonly callbacks = undefined;
  readonly events: BackendEvents;
  private readonly places = new Map<Worker, Place>();
  private readonly idle: Place[] = [];
  /** Those whose task began in this turn of the event loop, at a time that was not read. */
  private readonly untimed: Place[] = [];
  /** Published and not begun. The first `begun` entries are spent. */
  private readonly open: (ClosureTask | undefined)[] = [];
  private begun = 0;
  private taskCount = 0;
  private startCount = 0;
  private isDispatching = false;
  /** Set while a closure's end is handled. What starts then follows in a chain of promises, and so must yield. */
  private isEnding = false;
  private isSliceOver = false;
  private awaitsTurn = false;
  /** Keeps the process alive while there is work. It is set only by work that outlasts a turn of the event loop. */
  private hold: Timer | undefined = undefined;

  constructor(events: BackendEvents) {
    this.events = events;
  }

  start(worker: Worker): void {
    const place = new Place(worker, this.ended);
    this.places.set(worker, place);
    this.idle.push(place);
    soon(() => this.announce(worker));
  }

  retire(worker: Worker): void {
    const place = this.places.get(worker)!;
    if (place.task !== undefined) return;
    this.idle.splice(this.idle.lastIndexOf(place), 1);
    this.exit(worker);
  }

  /** A closure cannot be killed. Its place is given to another, and it counts as stuck until it settles. */
  kill(worker: Worker): boolean {
    const task = this.places.get(worker)?.task;
    if (task !== undefined) this.forget(task);
    return false;
  }

  recycle(worker: Worker): void {
    this.events.operations.post(() => this.events.threadWornOut(worker));
  }

  prepare(task: Task): void {
    const { input, extras } = task;
    if (typeof input !== 'function') throw invalidOption('A task', input, 'a function');
    if (extras !== undefined) refuseThreadOptions(extras);
  }

  accept(): void {}

  release(): void {}

  publish(task: ClosureTask): boolean {
    this.open[this.open.length] = task;
    this.taskCount++;
    return true;
  }

  withdraw(task: ClosureTask): boolean {
    if (task.worker !== undefined) return false;
    this.open.splice(this.open.lastIndexOf(task), 1);
    this.forget(task);
    return true;
  }

  /** Abort listeners are users' code, so they run a moment later. */
  interrupt(task: ClosureTask, reason: Error): void {
    const context = task.context!;
    context.markInterrupted(reason);
    soon(() => task.scope.runInAsyncScope(context.interrupt, context, reason));
  }

  collect(): void {}

  dispatch(): void {
    if (this.begun === this.open.length || this.idle.length === 0) return;
    // A closure that submits another gets it started at once, on a stack that grows with each.
    if (this.isDispatching) ensureStack();
    const { isDispatching, isEnding } = this;
    this.isDispatching = true;
    this.isEnding = false;
    try {
      while (this.begun < this.open.length && this.idle.length > 0 && !(isEnding && this.isSliceOver)) this.runNext();
    } finally {
      this.isDispatching = isDispatching;
      this.isEnding = isEnding;
    }
  }

  hasEvents(): boolean {
    return false;
  }

  tasksOf(worker: Worker): Task[] {
    const task = this.places.get(worker)?.task;
    return task?.worker === undefined ? [] : [task];
  }

  workerOf(task: ClosureTask): Worker | undefined {
    return task.worker;
  }

  startedAt(task: ClosureTask): number | undefined {
    const place = task.worker && this.places.get(task.worker);
    return place && this.timeOfStart(place);
  }

  readInput(task: Task): unknown {
    return task.input;
  }

  callLocally(task: Task, _module: object | undefined, deadline: number): LocalCall {
    const context = new LocalContext(task, this, 'caller', deadline);
    const closure = task.input as Closure<unknown>;
    return { context, body: () => closure(context) };
  }

  copy(value: unknown): unknown {
    return value;
  }

  submit(): never {
    throw new TypeError("A closure has no subtasks. It can use its pool's own submit()");
  }

  private announce(worker: Worker): void {
    if (worker.isLoading) this.events.operations.post(() => worker.isLoading && this.events.threadReady(worker));
  }

  private exit(worker: Worker): void {
    const { events } = this;
    this.places.delete(worker);
    soon(() => events.operations.run(() => events.threadExited(worker, { code: 0 }, [], false)));
  }

  /** The stack may overflow at any call, so the task is taken only where a failure would become its outcome. */
  private runNext(): void {
    const { events, open } = this;
    const task = open[this.begun]!;
    const place = this.idle[this.idle.length - 1]!;
    const { extras } = task;
    const startedAt = extras === undefined && !events.wantsRuns ? undefined : events.operations.clock.now();
    const context = new LocalContext(task, this, place.worker.info.name, extras && startedAt! + extras.timeoutMs);
    if (!this.awaitsTurn) this.awaitTurn();
    else if ((++this.startCount & STARTS_PER_READING_MASK) === 0) this.isSliceOver = timeSlice.isOver();
    this.idle.pop();
    open[this.begun++] = undefined;
    // Setting `length` instead would be a tenth of a closure's cost.
    if (this.begun === open.length) for (; this.begun > 0; this.begun--) open.pop();
    task.worker = place.worker;
    task.context = context;
    place.task = task;
    if (startedAt === undefined && place.startedAt !== undefined) this.untimed.push(place);
    place.startedAt = startedAt;
    this.run(task, place, startedAt);
  }

  private run(task: ClosureTask, place: Place, startedAt: number | undefined): void {
    const { events } = this;
    const closure = task.input as Closure<unknown>;
    let result: Promise<unknown>;
    try {
      if (task.extras !== undefined && startedAt! > task.extras.startBy) {
        soon(() => this.ended(place, undefined, undefined));
        return;
      }
      if (events.wantsRuns) this.announce(place.worker);
      result = Promise.resolve(
        events.wantsRuns
          ? task.scope.runInAsyncScope(() =>
              events.callWithHooks(task, place.worker, startedAt!, () => closure(task.context!)),
            )
          : task.scope.runInAsyncScope(closure, undefined, task.context!),
      );
    } catch (error) {
      result = Promise.reject(error);
    }
    result.then(place.fulfilled, place.rejected);
  }

  private awaitTurn(): void {
    timeSlice.begin();
    timeSlice.yieldThen(this.afterTurn);
    this.awaitsTurn = true;
  }

  private readonly afterTurn = (): void => {
    const { operations } = this.events;
    this.awaitsTurn = false;
    this.isSliceOver = false;
    const now = operations.clock.now();
    while (this.untimed.length > 0) this.untimed.pop()!.startedAt ??= now;
    if (this.taskCount === 0) return;
    this.hold ??= operations.clock.setTimer(() => {}, Infinity, true);
    this.dispatch();
  };

  private timeOfStart(place: Place): number {
    place.startedAt ??= this.events.operations.clock.now();
    return place.startedAt;
  }

  private forget(task: ClosureTask): void {
    task.worker = undefined;
    if (--this.taskCount > 0 || this.hold === undefined) return;
    this.hold.cancel();
    this.hold = undefined;
  }

  private readonly ended = (place: Place, succeeded: boolean | undefined, value: unknown): void => {
    place.succeeded = succeeded;
    place.value = value;
    this.isEnding = true;
    try {
      this.events.operations.change(this.report, place);
    } finally {
      this.isEnding = false;
    }
  };

  private readonly report = (place: Place): void => {
    const { events } = this;
    const { worker, succeeded, value } = place;
    const task = place.task!;
    place.task = place.value = undefined;
    if (worker.exitReason === undefined) this.idle.push(place);
    else this.exit(worker);
    if (task.worker === undefined) {
      if (succeeded === false && !isInterruptEcho(value))
        events.reportError(value, { taskName: task.name, threadName: worker.info.name });
      return;
    }
    this.forget(task);
    if (succeeded === undefined) events.taskExpired(task);
    else if (task.extras === undefined && !events.wantsRuns) events.taskFinished(task, worker, succeeded, value, 0, 0);
    else events.taskFinished(task, worker, succeeded, value, this.timeOfStart(place), events.operations.clock.now());
  };
}
