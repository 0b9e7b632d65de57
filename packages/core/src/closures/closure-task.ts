import { AsyncResource } from 'node:async_hooks';
import type { Context } from '../context.js';
import type { Pool } from '../pool/pool.js';
import { Task } from '../pool/task.js';
import type { Place } from './place.js';

/** A closure, with the async context of its submission. */
export class ClosureTask extends Task {
  readonly scope = new AsyncResource('ThreadwrightTask');
  place: Place | undefined = undefined;
  context: Context | undefined = undefined;
  private readonly namesake: unknown;

  /** The task has the name of the function `namesake`. */
  constructor(pool: Pool, closure: unknown, namesake = closure) {
    super(pool, closure);
    this.namesake = namesake;
  }

  /** A getter, since reading a function's name is slow and few tasks are ever asked for theirs. */
  get name(): string {
    return (typeof this.namesake === 'function' && this.namesake.name) || 'anonymous';
  }
}
