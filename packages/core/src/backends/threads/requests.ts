import type { SubtaskOptions } from '../../api/task.js';
import type { Callbacks } from '../../api/task-types.js';
import { isThenable } from '../../context.js';
import { CancellationError, isInterruptEcho, ThreadCrashError } from '../../errors.js';
import type { AsyncContext } from '../../platform/async-context.js';
import type { BackendEvents } from '../../pool/backend.js';
import { ENDED, type Task } from '../../pool/task.js';
import type { Endpoint } from '../../transport/endpoint.js';
import { CANCELLED, RETURNED, SEEN, THREW } from '../../transport/protocol.js';
import { ThreadTask } from '../../transport/thread-task.js';
import { locateUncopyable } from '../../uncopyable.js';
import { runCallback } from '../callbacks.js';

export type Request = [name: string, input: unknown, options: SubtaskOptions | undefined];

/** A subtask has its parent's callbacks, and is submitted in its parent's async context where that was kept. */
export function submitSubtask(
  events: BackendEvents,
  task: Task,
  parent: Task,
  options: SubtaskOptions | undefined,
): void {
  const extras = task.needExtras();
  extras.callbacks = parent.extras?.callbacks;
  extras.asyncContext = parent.extras?.asyncContext;
  if (extras.asyncContext === undefined) events.submitSubtask(task, parent, options);
  else extras.asyncContext.runInAsyncScope(events.submitSubtask, events, task, parent, options);
}

/**
 * Answers what one thread's tasks ask of the owner. Its methods are called inside an operation, in the order of the
 * thread's records, and do their work after it, in the same order.
 */
export class Requests {
  /** Undefined once the thread is gone. */
  endpoint: Endpoint | undefined;
  private readonly events: BackendEvents;
  private readonly callbacks: Callbacks | undefined;
  private readonly subtasks = new Map<number, Task>();
  private lastRequest = 0;

  constructor(endpoint: Endpoint, events: BackendEvents, callbacks: Callbacks | undefined) {
    this.endpoint = endpoint;
    this.events = events;
    this.callbacks = callbacks;
  }

  /** A broadcast has no task, and may have an `asyncContext`. */
  call(task: Task | undefined, [name, input]: Request, asyncContext: AsyncContext | undefined): void {
    const request = ++this.lastRequest;
    const returned = (value: unknown): void => this.reply(request, RETURNED, value, task, name, 'callback');
    const threw = (error: unknown): void => this.reply(request, THREW, error, task, name, 'callback');
    this.events.operations.later(() => {
      let result: unknown;
      try {
        result = runCallback(task, this.callbacks, name, input, asyncContext);
        if (isThenable(result)) return void Promise.resolve(result).then(returned, threw);
      } catch (error) {
        return threw(error);
      }
      returned(result);
    });
  }

  submit(parent: Task, [name, input, options]: Request): void {
    const { events } = this;
    const request = ++this.lastRequest;
    const task = new ThreadTask(events.nextTaskId(), name, input);
    const settle = (kind: number, value: unknown): void => {
      this.subtasks.delete(request);
      // The parent is about to fail of the same crash, so its owner hears of it.
      if (this.endpoint === undefined && parent.state !== ENDED && value instanceof ThreadCrashError) return;
      events.operations.later(() => this.reply(request, kind, value, parent, name, 'task'));
    };
    task.settleWith(
      (value) => settle(RETURNED, value),
      (error, chosen) => settle(chosen ? CANCELLED : THREW, error),
    );
    this.subtasks.set(request, task);
    events.operations.later(() => submitSubtask(events, task, parent, options));
  }

  cancel([request, mayInterrupt]: [number, boolean]): void {
    const { events } = this;
    events.operations.later(() => {
      const task = this.subtasks.get(request);
      if (task !== undefined)
        events.abort(
          task,
          'cancelled',
          new CancellationError(`Task "${task.name}" was cancelled`),
          mayInterrupt ? 'force' : 'leave',
        );
    });
  }

  /** For a request that could not be read. */
  refuse(task: Task | undefined, error: unknown): void {
    const request = ++this.lastRequest;
    this.events.operations.later(() => this.reply(request, THREW, error, task, '', 'task'));
  }

  sawPause(): void {
    this.events.operations.later(() => this.endpoint?.reply(0, SEEN, undefined));
  }

  private reply(
    request: number,
    kind: number,
    value: unknown,
    asker: Task | undefined,
    name: string,
    of: string,
  ): void {
    const { endpoint } = this;
    if (endpoint === undefined || (asker?.state === ENDED && endpoint.peer.intake === 'closed')) {
      // Nobody is left to read it.
      if (kind === THREW && !isInterruptEcho(value)) this.events.reportError(value, { taskName: asker?.name });
      return;
    }
    try {
      endpoint.reply(request, kind, value);
    } catch (error) {
      // If this error cannot be sent either, its text can.
      const cause = locateUncopyable(error, 'result', name, of);
      try {
        endpoint.reply(request, THREW, cause);
      } catch {
        endpoint.reply(request, THREW, new Error(String(cause)));
      }
    }
  }
}
