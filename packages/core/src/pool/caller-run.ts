import { Context, isThenable } from '../context.js';
import { ENDED, ON_CALLER, type Task } from './task.js';

/** Runs a prepared task inside its submission. As in the JDK, it is in none of the pool's counts. */
export function runOnCaller(task: Task, body: (context: never) => unknown): void {
  const { pool } = task;
  const extras = task.needExtras();
  const startedAt = pool.clock.now();
  const context = new Context('caller', pool.clock, extras.attachments, startedAt + extras.timeoutMs);
  const end = (succeeded: boolean, value: unknown): void => {
    if (task.state !== ENDED) pool.taskFinished(task, undefined, succeeded, value, startedAt, pool.clock.now());
  };
  task.state = ON_CALLER;
  extras.callerContext = context;
  pool.outcomes.onCallers.add(task);
  pool.crew.accept(task);
  pool.deadlines.started(task, startedAt);
  pool.hooks.started(task, undefined, startedAt);

  let result: unknown;
  try {
    result = pool.hooks.call(task, () => body(context as never));
    if (isThenable(result)) {
      Promise.resolve(result).then(
        (value) => end(true, value),
        (error) => end(false, error),
      );
      return;
    }
  } catch (error) {
    end(false, error);
    return;
  }
  end(true, result);
}
