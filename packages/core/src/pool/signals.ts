import { abortError } from '../errors.js';
import type { Interrupts } from './interrupts.js';
import type { Operations } from './operations.js';
import type { Task } from './task.js';

/** Cancels tasks when their signals abort. A signal has one listener: one for each task is slow, and Node warns past ten. */
export class Signals {
  private readonly watches = new Map<AbortSignal, { readonly tasks: Set<Task>; handleEvent(): void }>();
  private readonly operations: Operations;
  private readonly interrupts: Interrupts;

  constructor(operations: Operations, interrupts: Interrupts) {
    this.operations = operations;
    this.interrupts = interrupts;
  }

  watch(task: Task, signal: AbortSignal): void {
    if (signal.aborted) {
      this.cancel([task], signal);
      return;
    }
    let watch = this.watches.get(signal);
    if (watch === undefined) {
      const tasks = new Set<Task>();
      // Latest first: cancelling an early task makes room, and a later one must not be started in it.
      watch = { tasks, handleEvent: () => this.cancel([...tasks].reverse(), signal) };
      signal.addEventListener('abort', watch);
      this.watches.set(signal, watch);
    }
    task.onEnd(this.unwatch);
    watch.tasks.add(task);
  }

  private cancel(tasks: readonly Task[], signal: AbortSignal): void {
    this.operations.post(() => {
      for (const task of tasks)
        this.interrupts.abort(task, 'cancelled', abortError(`Task "${task.name}"`, signal), 'force');
    });
  }

  private readonly unwatch = (task: Task): void => {
    const signal = task.extras!.signal!;
    const watch = this.watches.get(signal);
    if (!watch?.tasks.delete(task) || watch.tasks.size > 0) return;
    this.watches.delete(signal);
    signal.removeEventListener('abort', watch);
  };
}
