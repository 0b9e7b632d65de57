import type { Future, SubtaskOptions } from '../api/task.js';
import type { Callbacks } from '../api/task-types.js';
import { Context, isThenable } from '../context.js';
import { isInterruptEcho } from '../errors.js';
import type { BackendEvents } from '../pool/backend.js';
import { ignore } from '../pool/future.js';
import { ENDED, type Task } from '../pool/task.js';
import { runCallback, tellProgress } from './callbacks.js';

/** What a backend gives the tasks that it runs on the owner's thread. */
export interface LocalHost {
  readonly events: BackendEvents;
  readonly callbacks: Callbacks | undefined;
  /** What a value becomes on its way between a task and its owner. The rest is for `locateUncopyable`. */
  copy(value: unknown, part: string, name: string, of?: string): unknown;
  submit(parent: Task, name: string, input: unknown, options: SubtaskOptions | undefined): Future<unknown>;
}

/** The context of a closure, or of a task that runs on its caller. */
export class LocalContext extends Context {
  private readonly task: Task;
  private readonly host: LocalHost;

  constructor(task: Task, host: LocalHost, threadName: string, deadline: number | undefined) {
    super(threadName, task.extras?.attachments, deadline);
    this.task = task;
    this.host = host;
  }

  protected now(): number {
    return this.host.events.operations.clock.now();
  }

  protected poll(): void {}

  protected callOwner(name: string, input: unknown): Promise<unknown> {
    const { signal } = this;
    const answer = new Promise((resolve) => resolve(this.runCallback(name, input))).then((result) =>
      this.host.copy(result, 'result', name, 'callback'),
    );
    const call = new Promise((resolve, reject) => {
      const interrupted = (): void => {
        call.catch(ignore);
        answer.catch((error) => this.reportUnread(error));
        reject(this.reason);
      };
      signal.addEventListener('abort', interrupted);
      void answer.then(resolve, reject).then(() => signal.removeEventListener('abort', interrupted));
    });
    return call;
  }

  protected callOwnerSync(name: string, input: unknown): unknown {
    const result = this.runCallback(name, input);
    if (!isThenable(result)) return this.host.copy(result, 'result', name, 'callback');
    result.then(undefined, (error) => this.reportUnread(error));
    throw new TypeError(
      `callSync cannot wait for the async callback "${name}", since the task runs on the owner's thread`,
    );
  }

  protected reportProgress(value: unknown): void {
    const { task, host } = this;
    if (task.extras?.onProgress !== undefined && task.state !== ENDED)
      tellProgress(task, host.copy(value, 'progress', task.name), host.events);
  }

  protected submitSubtask(name: string, input: unknown, options: SubtaskOptions | undefined): Future<unknown> {
    return this.host.submit(this.task, name, input, options);
  }

  private runCallback(name: string, input: unknown): unknown {
    this.throwIfInterrupted();
    return runCallback(this.task, this.host.callbacks, name, this.host.copy(input, 'input', name, 'callback'));
  }

  /** For the failure of a callback whose answer the task no longer waits for. */
  private reportUnread(error: unknown): void {
    if (!isInterruptEcho(error)) this.host.events.reportError(error, { hook: 'callbacks', taskName: this.task.name });
  }
}
