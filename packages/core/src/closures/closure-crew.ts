import { AsyncResource } from 'node:async_hooks';
import type { Closure } from '../api/task.js';
import { Context } from '../context.js';
import { invalidOption } from '../options.js';
import type { Crew } from '../pool/crew.js';
import { isInterruptEcho } from '../pool/outcomes.js';
import type { Pool } from '../pool/pool.js';
import { ENDED, Task } from '../pool/task.js';
import type { Worker } from '../pool/worker.js';

/** A closure, with the async context of its submission. */
export class ClosureTask extends Task {
  readonly scope = new AsyncResource('ThreadwrightTask');
  worker: Worker | undefined = undefined;
  context: Context | undefined = undefined;

  constructor(pool: Pool, closure: unknown, name?: string) {
    super(pool, name ?? ((typeof closure === 'function' && closure.name) || 'anonymous'), closure);
  }
}

/** Runs closures on the owner's event loop. A "thread" here is only a place among those that may run at once. */
export class ClosureCrew implements Crew {
  readonly lookahead = 0;
  readonly lookaheadBytes = 0;
  readonly daemon = false;
  private readonly pool: Pool;
  private readonly idle: Worker[] = [];
  /** Published, with no place free. That happens only when a hook calls back into the pool. */
  private readonly open: ClosureTask[] = [];

  constructor(pool: Pool) {
    this.pool = pool;
  }

  start(worker: Worker): void {
    this.idle.push(worker);
    // Hooks must not run in the middle of the admission that starts it.
    queueMicrotask(() => {
      this.announce(worker);
      this.runOpenTasks();
    });
  }

  retire(worker: Worker): void {
    if (worker.task !== undefined) return;
    const index = this.idle.lastIndexOf(worker);
    if (index >= 0) this.idle.splice(index, 1);
    this.exit(worker);
  }

  /** A closure cannot be killed. Its place is given to another, and it counts as stuck until it settles. */
  kill(): void {}

  abandon(): void {}

  taskOf(worker: Worker): Task | undefined {
    return worker.task;
  }

  startedAt(worker: Worker): number {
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
    const worker = this.idle.pop();
    if (worker === undefined) this.open.push(task);
    else this.run(task, worker);
  }

  withdraw(task: ClosureTask): boolean {
    if (task.worker === undefined) this.open.splice(this.open.indexOf(task), 1);
    return task.worker === undefined;
  }

  runnerOf(task: ClosureTask): Worker | undefined {
    return task.worker;
  }

  /** Abort listeners are user code, and the pool may be in the middle of stopping, so they run a moment later. */
  interrupt(task: ClosureTask, reason: Error): void {
    const context = task.context!;
    context.markInterrupted(reason);
    queueMicrotask(() => task.scope.runInAsyncScope(context.interrupt, context, reason));
  }

  forget(task: ClosureTask): void {
    task.worker!.task = undefined;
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
    queueMicrotask(() => this.pool.roster.threadExited(worker, { code: 0 }));
  }

  private runOpenTasks(): void {
    while (this.open.length > 0 && this.idle.length > 0) this.run(this.open.shift()!, this.idle.pop()!);
  }

  private run(task: ClosureTask, worker: Worker): void {
    const { pool } = this;
    const { extras } = task;
    const closure = task.input as Closure<unknown>;
    const startedAt = pool.clock.now();
    const context = new Context(
      worker.info.name,
      pool.clock,
      extras?.attachments,
      extras && startedAt + extras.timeoutMs,
    );
    task.worker = worker;
    task.context = context;
    worker.task = task;
    worker.taskStartedAt = startedAt;
    this.announce(worker);
    if (extras !== undefined && startedAt > extras.startBy) {
      queueMicrotask(() => this.finish(task, worker, undefined, undefined));
      return;
    }
    pool.hooks.started(task, worker, startedAt);
    let result: Promise<unknown>;
    try {
      const body = pool.hooks.wrapsCalls ? () => pool.hooks.call(task, () => closure(context)) : closure;
      result = Promise.resolve(task.scope.runInAsyncScope(body, undefined, context));
    } catch (error) {
      result = Promise.reject(error);
    }
    result.then(
      (value) => this.finish(task, worker, true, value),
      (error) => this.finish(task, worker, false, error),
    );
  }

  /** `succeeded` is undefined for a task that did not run, because its queue timeout had passed. */
  private finish(task: ClosureTask, worker: Worker, succeeded: boolean | undefined, value: unknown): void {
    const { pool } = this;
    worker.task = undefined;
    if (worker.exitReason === undefined) this.idle.push(worker);
    else this.exit(worker);
    if (task.state === ENDED) {
      if (succeeded === false && !isInterruptEcho(value))
        pool.reportError(value, { taskName: task.name, threadName: worker.info.name });
    } else if (succeeded === undefined) pool.taskExpired(task);
    else {
      const timed = task.extras !== undefined || pool.hooks.watchRuns;
      pool.taskFinished(task, worker, succeeded, value, worker.taskStartedAt, timed ? pool.clock.now() : 0);
    }
    if (this.open.length > 0) this.runOpenTasks();
  }
}
