import type { BatchOptions } from '../api/batch.js';
import type { TaskOptions } from '../api/task.js';
import { checkKeys, invalidOption } from '../options.js';
import type { Pool } from '../pool/pool.js';
import type { Task } from '../pool/task.js';
import { TASK_OPTIONS } from '../pool/task-options.js';

/** Makes the task for one input of a batch. */
export type TaskMaker<Input> = (input: Input) => Task;

/** One task of a batch, and its outcome. */
export class Item<Input> {
  readonly input: Input;
  readonly task: Task;
  status: 'pending' | 'fulfilled' | 'rejected' = 'pending';
  value: unknown = undefined;
  /** Whether its error is an outcome that the user chose. */
  chosen = false;

  constructor(input: Input, task: Task, settled: (item: Item<Input>) => void) {
    this.input = input;
    this.task = task;
    task.resolve = (value) => {
      this.status = 'fulfilled';
      this.value = value;
      settled(this);
    };
    task.reject = (error, chosen) => {
      this.status = 'rejected';
      this.value = error;
      this.chosen = chosen;
      settled(this);
    };
  }

  get outcome(): PromiseSettledResult<unknown> {
    return this.status === 'fulfilled'
      ? { status: 'fulfilled', value: this.value }
      : { status: 'rejected', reason: this.value };
  }

  /** For an item whose outcome the caller will never get. */
  reportIfFailed(): void {
    if (this.status === 'rejected' && !this.chosen)
      this.task.pool.reportError(this.value, { taskName: this.task.name });
  }
}

/** Checks a batch's options, and returns what gives the task options for an input. */
export function taskOptionsOf<Input>(
  options: BatchOptions<Input>,
  ownKeys: readonly string[],
): (input: Input) => TaskOptions | undefined {
  checkKeys(options, [...new Set([...TASK_OPTIONS, ...ownKeys])]);
  const { transfer } = options;
  const entries = Object.entries(options).filter(
    ([key, value]) => value !== undefined && key !== 'transfer' && !ownKeys.includes(key),
  );
  const shared: TaskOptions | undefined = entries.length > 0 ? Object.fromEntries(entries) : undefined;
  if (transfer === undefined) return () => shared;
  if (typeof transfer !== 'function')
    throw invalidOption('transfer', transfer, 'a function from an input to a transfer list');
  return (input) => ({ ...shared, transfer: transfer(input) });
}

/** Latest first: cancelling an early task makes room, and a later one must not be started in it. */
export function cancelAll<Input>(pool: Pool, items: readonly Item<Input>[], error: Error, force: boolean): void {
  for (const item of items.toReversed())
    if (item.status === 'pending') pool.outcomes.abort(item.task, 'cancelled', error, force);
}
