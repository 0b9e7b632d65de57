import type { TaskContext } from '../api/task.js';
import { findTask, type TaskFunction } from '../task-lookup.js';

export interface NamedTask {
  readonly name: string;
  readonly run: (input: unknown, context: TaskContext) => unknown;
  /** Whether it has ever outlasted its call. Undefined until it has run. */
  isAsync: boolean | undefined;
}

/** The task module's functions, by the numbers that the owner gives their names. */
export class TaskTable {
  module: object = {};
  private readonly names: string[];
  private readonly tasks: (NamedTask | undefined)[] = [];

  constructor(names: readonly string[]) {
    this.names = [...names];
  }

  addName(name: string): void {
    this.names.push(name);
  }

  byNumber(number: number): NamedTask {
    this.tasks[number] ??= this.byName(this.names[number]!);
    return this.tasks[number];
  }

  byName(name: string): NamedTask {
    const task: TaskFunction = findTask(this.module, name);
    return { name, run: task.bind(this.module), isAsync: undefined };
  }
}
