import { CancellationError } from '../errors.js';
import type { Task, TaskExtras } from './task.js';

/** One listener for all of a signal's tasks: adding one each is slow, and Node warns past ten. */
class Watch {
  readonly tasks = new Set<Task>();

  handleEvent(): void {
    // Latest first: cancelling an early task makes room, and a later one must not be started in it.
    for (const task of [...this.tasks].reverse()) cancel(task, task.extras!.signal!);
  }
}

export function abortError(what: string, signal: AbortSignal): Error {
  return new CancellationError(`${what} was cancelled by its signal`, { cause: signal.reason });
}

function cancel(task: Task, signal: AbortSignal): void {
  task.pool.outcomes.abort(task, 'cancelled', abortError(`Task "${task.name}"`, signal), true);
}

/** Cancels tasks when their signals abort. */
export class Signals {
  private readonly watches = new Map<AbortSignal, Watch>();

  watch(task: Task, { signal }: TaskExtras): void {
    if (signal === undefined) return;
    if (signal.aborted) {
      cancel(task, signal);
      return;
    }
    let watch = this.watches.get(signal);
    if (watch === undefined) {
      watch = new Watch();
      this.watches.set(signal, watch);
      signal.addEventListener('abort', watch);
    }
    watch.tasks.add(task);
  }

  unwatch(task: Task, { signal }: TaskExtras): void {
    const watch = signal && this.watches.get(signal);
    if (!watch?.tasks.delete(task) || watch.tasks.size > 0) return;
    this.watches.delete(signal!);
    signal!.removeEventListener('abort', watch);
  }
}
