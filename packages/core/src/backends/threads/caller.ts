import type { Future, SubtaskOptions } from '../../api/task.js';
import type { Callbacks } from '../../api/task-types.js';
import type { BackendEvents } from '../../pool/backend.js';
import { futureOf } from '../../pool/future.js';
import { ENDED, type Task } from '../../pool/task.js';
import { SubtaskFuture } from '../../subtask-future.js';
import { ThreadTask } from '../../transport/thread-task.js';
import { locateUncopyable } from '../../uncopyable.js';
import { pack, unpack } from '../../values/index.js';
import type { LocalHost } from '../local-context.js';
import { submitSubtask } from './requests.js';

/** What a task that runs on its caller has in place of a thread. Its values are still copied. */
export class CallerHost implements LocalHost {
  readonly events: BackendEvents;
  readonly callbacks: Callbacks | undefined;

  constructor(events: BackendEvents, callbacks: Callbacks | undefined) {
    this.events = events;
    this.callbacks = callbacks;
  }

  copy(value: unknown, part: string, name: string, of?: string): unknown {
    try {
      return unpack(pack(value));
    } catch (error) {
      throw locateUncopyable(error, part, name, of);
    }
  }

  submit(parent: Task, name: string, input: unknown, options: SubtaskOptions | undefined): Future<unknown> {
    const { events } = this;
    const task = new ThreadTask(events.nextTaskId(), name, input);
    const outcome = futureOf(task, events);
    const future = new SubtaskFuture();
    future.cancel = (mayInterrupt) => outcome.cancel(mayInterrupt);
    outcome.then(
      (value) => future.succeed(value),
      (error) => {
        future.fail(error, outcome.quiet === true);
        if (outcome.quiet) return;
        const report = (): unknown =>
          future.isObserved || events.reportError(error, { hook: 'a subtask', taskName: parent.name });
        if (parent.state === ENDED) report();
        else parent.onEnd(report);
      },
    );
    submitSubtask(events, task, parent, options);
    return future;
  }
}
