import type { ThreadExit } from '../api/thread-factory.js';
import { ThreadCrashError, ThreadStartError } from '../errors.js';
import type { WorkerExit } from './backend.js';
import type { Task } from './task.js';
import type { Worker } from './worker.js';

function describeExit(exit: ThreadExit): string {
  if ('error' in exit) {
    const { error } = exit;
    if (typeof error !== 'object' || error === null) return `${String(error)} was thrown`;
    const { message } = error as Error;
    return typeof message === 'string' ? message : 'an object was thrown';
  }
  return exit.signal === undefined ? `it exited with code ${exit.code}` : `it was ended by ${exit.signal}`;
}

export function crashError(worker: Worker, task: Task | undefined, exit: WorkerExit): Error {
  // A plugin that is attached late is set up in threads that are already running.
  if (exit.setUp !== undefined) return startError(worker, exit);
  const { name } = worker.info;
  const when = task === undefined ? 'between tasks' : `while running task "${task.name}"`;
  return new ThreadCrashError(`Thread ${name} died ${when}: ${describeExit(exit)}`, name, exit);
}

export function startError(worker: Worker, exit: WorkerExit): Error {
  const advice = exit.setUp?.advice;
  const message = `Thread ${worker.info.name} could not start: ${describeExit(exit)}${advice ? `\n${advice}` : ''}`;
  return new ThreadStartError(message, 'error' in exit ? { cause: exit.error } : undefined);
}
