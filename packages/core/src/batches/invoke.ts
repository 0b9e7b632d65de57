import type { InvokeOptions } from '../api/batch.js';
import type { TaskOptions } from '../api/task.js';
import { CancellationError, TimeoutError } from '../errors.js';
import { invalidOption, optionRules } from '../options.js';
import type { Timer } from '../platform/clock.js';
import type { Severity } from '../pool/backend.js';
import type { Pool } from '../pool/pool.js';
import { cancelAll, Item, type TaskMaker, taskOptionsOf } from './batch.js';

let notNeededError: Error | undefined;

/** Made once, since only plugins see it and a stack trace would cost more than the call. */
function notNeeded(): Error {
  notNeededError ??= Object.assign(new CancellationError('invokeAny no longer needs the task'), { stack: '' });
  return notNeededError;
}

/** The tasks of one `invokeAll` or `invokeAny`. Everything that can throw happens before the first is submitted. */
class Invocation<Input> {
  readonly items: Item[];
  readonly timeoutMs: number;
  unsettled: number;
  private readonly taskOptions: (TaskOptions | undefined)[];
  private readonly pool: Pool;
  private timer: Timer | undefined = undefined;

  constructor(
    pool: Pool,
    makeTask: TaskMaker<Input>,
    inputs: Iterable<Input>,
    options: InvokeOptions<Input>,
    settled: (item: Item) => void,
  ) {
    const optionsFor = taskOptionsOf(options, { timeoutMs: optionRules.duration });
    if (!(Symbol.iterator in Object(inputs))) throw invalidOption('inputs', inputs, 'an iterable');
    const itemSettled = (item: Item): void => {
      if (--this.unsettled === 0) this.timer?.cancel();
      settled(item);
    };
    this.pool = pool;
    this.timeoutMs = options.timeoutMs ?? Infinity;
    const all = Array.from(inputs);
    this.items = all.map((input) => new Item(makeTask(input), itemSettled));
    this.unsettled = this.items.length;
    this.taskOptions = all.map(optionsFor);
  }

  start(timedOut: () => void): void {
    if (this.timeoutMs !== Infinity) {
      this.timer = this.pool.operations.setTimer(() => {
        this.pool.backend.collect();
        if (this.unsettled > 0) timedOut();
      }, this.timeoutMs);
    }
    // One that is no longer pending was given up while an earlier one was being submitted.
    this.items.forEach(({ task, status }, index) => {
      if (status === 'pending') this.pool.admission.submit(task, this.taskOptions[index], true);
    });
  }
}

/** Resolves when every task has ended. At the timeout, those that have not are cancelled. */
export function invokeAll<Input>(
  pool: Pool,
  makeTask: TaskMaker<Input>,
  inputs: Iterable<Input>,
  options: InvokeOptions<Input> = {},
): Promise<PromiseSettledResult<unknown>[]> {
  return new Promise((resolve) => {
    const resolveIfDone = (): void => {
      if (call.unsettled === 0) resolve(call.items.map((item) => item.outcome));
    };
    const call = new Invocation(pool, makeTask, inputs, options, resolveIfDone);
    if (call.items.length === 0) return resolve([]);
    call.start(() => {
      const cause = new TimeoutError(`invokeAll did not finish within its timeoutMs of ${call.timeoutMs}`);
      cancelAll(
        pool,
        call.items,
        new CancellationError(`The task was cancelled: ${cause.message}`, { cause }),
        'force',
      );
    });
  });
}

/** Resolves to the first success and signals the rest. If all fail, rejects with the last failure, as the JDK does. */
export function invokeAny<Input>(
  pool: Pool,
  makeTask: TaskMaker<Input>,
  inputs: Iterable<Input>,
  options: InvokeOptions<Input> = {},
): Promise<unknown> {
  return new Promise((resolve, reject) => {
    let decided = false;
    const decide = (delivered: Item | undefined, severity: Severity): void => {
      decided = true;
      for (const item of call.items) if (item !== delivered) item.reportIfFailed(pool);
      if (call.unsettled > 0) cancelAll(pool, call.items, notNeeded(), severity);
    };
    const call = new Invocation(pool, makeTask, inputs, options, (item) => {
      if (decided) item.reportIfFailed(pool);
      else if (item.status === 'fulfilled' || call.unsettled === 0) {
        (item.status === 'fulfilled' ? resolve : reject)(item.value);
        decide(item, 'signal');
      }
    });
    if (call.items.length === 0) throw new RangeError('invokeAny needs at least one task');
    call.start(() => {
      reject(new TimeoutError(`No task of invokeAny succeeded within its timeoutMs of ${call.timeoutMs}`));
      decide(undefined, 'force');
    });
  });
}
