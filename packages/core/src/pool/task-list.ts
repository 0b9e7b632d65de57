import type { Task } from './task.js';

/**
 * A list threaded through the tasks themselves, so it allocates nothing. A task is in at most one. No method calls
 * another, so a stack overflow cannot stop one halfway.
 */
export class TaskList {
  first: Task | undefined = undefined;
  last: Task | undefined = undefined;
  size = 0;

  /** With no `next`, adds it at the end. */
  insertBefore(task: Task, next: Task | undefined): void {
    const previous = next === undefined ? this.last : next.previous;
    task.previous = previous;
    task.next = next;
    if (previous === undefined) this.first = task;
    else previous.next = task;
    if (next === undefined) this.last = task;
    else next.previous = task;
    this.size++;
  }

  remove(task: Task): void {
    const { previous, next } = task;
    if (previous === undefined) this.first = next;
    else previous.next = next;
    if (next === undefined) this.last = previous;
    else next.previous = previous;
    task.previous = undefined;
    task.next = undefined;
    this.size--;
  }

  /** Moves a task up to just before `earlier`. */
  moveUp(task: Task, earlier: Task): void {
    const { previous, next } = task;
    previous!.next = next;
    if (next === undefined) this.last = previous;
    else next.previous = previous;
    task.previous = earlier.previous;
    task.next = earlier;
    if (earlier.previous === undefined) this.first = task;
    else earlier.previous.next = task;
    earlier.previous = task;
  }

  toArray(): Task[] {
    const tasks: Task[] = [];
    for (let task = this.first; task !== undefined; task = task.next) tasks.push(task);
    return tasks;
  }
}
