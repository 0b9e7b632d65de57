import type { Future, SubtaskOptions } from '../../api/task.js';
import type { Callbacks } from '../../api/task-types.js';
import type { BackendEvents } from '../../pool/backend.js';
import { futureOf } from '../../pool/future.js';
import type { Task } from '../../pool/task.js';
import { ThreadTask } from '../../transport/thread-task.js';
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

  copy(value: unknown): unknown {
    return unpack(pack(value));
  }

  submit(parent: Task, name: string, input: unknown, options: SubtaskOptions | undefined): Future<unknown> {
    const task = new ThreadTask(this.events.nextTaskId(), name, input);
    const future = futureOf(task, this.events);
    submitSubtask(this.events, task, parent, options);
    return future;
  }
}
