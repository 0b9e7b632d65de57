import type { Callbacks } from '../api/task-types.js';
import { isThenable } from '../context.js';
import { type AsyncContext, inNeutralContext } from '../platform/async-context.js';
import type { BackendEvents } from '../pool/backend.js';
import type { Task } from '../pool/task.js';

// The user's functions that a task can have called on the owner's thread. Call these outside an operation.

/** Only own properties are callbacks, so that a name from outside cannot reach `constructor` or the like. */
function holds(callbacks: Callbacks | undefined, name: string): callbacks is Callbacks {
  return callbacks !== undefined && Object.hasOwn(callbacks, name);
}

/** Returns or throws what the callback does. There is no task for a call from a broadcast. */
export function runCallback(
  task: Task | undefined,
  ofPool: Callbacks | undefined,
  name: string,
  input: unknown,
  asyncContext: AsyncContext | undefined = task?.extras?.asyncContext,
): unknown {
  const ofTask = task?.extras?.callbacks;
  const callbacks = holds(ofTask, name) ? ofTask : ofPool;
  if (!holds(callbacks, name)) {
    const names = Object.keys({ ...ofPool, ...ofTask });
    const known = names.length > 0 ? `Its callbacks are: ${names.join(', ')}` : 'It was given no callbacks';
    const error = new TypeError(`The owner has no callback "${String(name)}". ${known}`);
    throw Object.assign(error, { code: 'ERR_THREADWRIGHT_UNKNOWN_CALLBACK' });
  }
  const callback = callbacks[name] as (input: unknown) => unknown;
  return asyncContext === undefined
    ? inNeutralContext(() => callback.call(callbacks, input))
    : asyncContext.runInAsyncScope(callback, callbacks, input);
}

/** A listener that fails is reported, and harms no task. It hears nothing once its future has been rejected early. */
export function tellProgress(task: Task, value: unknown, events: Pick<BackendEvents, 'reportError'>): void {
  const { onProgress, asyncContext, earlyOutcome } = task.extras!;
  if (earlyOutcome !== undefined) return;
  const report = (error: unknown): void => events.reportError(error, { hook: 'onProgress', taskName: task.name });
  try {
    const result = asyncContext!.runInAsyncScope(onProgress!, undefined, value);
    if (isThenable(result)) result.then(undefined, report);
  } catch (error) {
    report(error);
  }
}
