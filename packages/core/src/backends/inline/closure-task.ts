import type { Context } from '../../context.js';
import { AsyncContext } from '../../platform/async-context.js';
import { Task } from '../../pool/task.js';
import type { Worker } from '../../pool/worker.js';

/** A closure, with the async context of its submission. */
export class ClosureTask extends Task {
  readonly scope = new AsyncContext('ThreadwrightTask');
  /** Set while it runs. */
  worker: Worker | undefined = undefined;
  context: Context | undefined = undefined;
  private readonly namesake: unknown;

  /** The task has the name of the function `namesake`. */
  constructor(id: number, closure: unknown, namesake = closure) {
    super(id, closure);
    this.namesake = namesake;
  }

  /** A getter, since reading a function's name is slow and few tasks are ever asked for theirs. */
  get name(): string {
    return (typeof this.namesake === 'function' && this.namesake.name) || 'anonymous';
  }

  /** Nothing is copied, so only what says its own size is counted. */
  resultBytes(result: unknown): number {
    if (typeof result === 'string') return result.length;
    return ArrayBuffer.isView(result) || result instanceof ArrayBuffer ? result.byteLength : 0;
  }
}
