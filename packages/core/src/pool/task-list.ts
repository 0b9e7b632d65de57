import type { Task } from './task.js';

/** A list threaded through the tasks themselves, so it allocates nothing. A task is in at most one. */
export class TaskList {
  first: Task | undefined = undefined;
  last: Task | undefined = undefined;
  size = 0;

  append(task: Task): void {
    const last = this.last;
    task.previous = last;
    if (last === undefined) this.first = task;
    else last.next = task;
    this.last = task;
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

  toArray(): Task[] {
    const tasks: Task[] = [];
    for (let task = this.first; task !== undefined; task = task.next) tasks.push(task);
    return tasks;
  }
}
