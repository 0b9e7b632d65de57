import type { BatchOptions } from '../api/batch.js';
import type { TaskOptions } from '../api/task.js';
import { checkOptions, type OptionRule, optionRules } from '../options.js';
import type { Severity } from '../pool/backend.js';
import type { Pool } from '../pool/pool.js';
import type { Task } from '../pool/task.js';
import { TASK_RULES } from '../pool/task-rules.js';

/** Makes the task for one input of a batch. */
export type TaskMaker<Input> = (input: Input) => Task;

/** One task of a batch, and its outcome. */
export class Item {
  readonly task: Task;
  status: 'pending' | 'fulfilled' | 'rejected' = 'pending';
  value: unknown = undefined;
  /** Whether its error is an outcome that the user chose. */
  chosen = false;
  /** Kept only if the consumer is to get it back. */
  input: unknown = undefined;

  /** `settled` is called inside an operation. */
  constructor(task: Task, settled: (item: Item) => void) {
    this.task = task;
    task.settleWith(
      (value) => {
        this.status = 'fulfilled';
        this.value = value;
        settled(this);
      },
      (error, chosen) => {
        this.status = 'rejected';
        this.value = error;
        this.chosen = chosen;
        settled(this);
      },
    );
  }

  get outcome(): PromiseSettledResult<unknown> {
    return this.status === 'fulfilled'
      ? { status: 'fulfilled', value: this.value }
      : { status: 'rejected', reason: this.value };
  }

  /** For an item whose outcome the caller will never get. */
  reportIfFailed(pool: Pool): void {
    if (this.status === 'rejected' && !this.chosen) pool.reportError(this.value, { taskName: this.task.name });
  }
}

const TRANSFER: OptionRule = ['a function from an input to a transfer list', optionRules.function[1]];

/** Checks a batch's options, and returns what gives the task options for an input. */
export function taskOptionsOf<Input>(
  options: BatchOptions<Input>,
  ownRules: Record<string, OptionRule>,
): (input: Input) => TaskOptions | undefined {
  checkOptions(options, { ...TASK_RULES, transfer: TRANSFER, ...ownRules });
  const { transfer } = options;
  const entries = Object.entries(options).filter(
    ([key, value]) => value !== undefined && key !== 'transfer' && !Object.hasOwn(ownRules, key),
  );
  const shared: TaskOptions | undefined = entries.length > 0 ? Object.fromEntries(entries) : undefined;
  return transfer === undefined ? () => shared : (input) => ({ ...shared, transfer: transfer(input) });
}

/** In one operation, and latest first: cancelling an early task makes room, and a later one must not be started in it. */
export function cancelAll(pool: Pool, items: readonly Item[], error: Error, severity: Severity): void {
  pool.operations.post(() => {
    for (const { status, task } of items.toReversed())
      if (status === 'pending') pool.interrupts.abort(task, 'cancelled', error, severity);
  });
}
