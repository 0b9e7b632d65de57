import type { TaskEnd } from '../api/plugin.js';
import type { TaskInfo, TaskOptions } from '../api/task.js';
import type { Context } from '../context.js';
import type { Timer } from './crew.js';
import type { Pool } from './pool.js';

/** Inside its submission: nowhere yet. */
export const NEW = 0;
/** Waiting for room, with its input not yet copied. */
export const WAITING = 1;
/** In the `WorkQueue`. */
export const QUEUED = 2;
/** Published to the threads. Only the crew knows whether one has claimed it. */
export const PUBLISHED = 3;
/** Being run by its submitter, on a policy's word. */
export const ON_CALLER = 4;
/** A policy or plugin is storing it elsewhere. */
export const HANDED_OVER = 5;
export const ENDED = 6;

export type EndStatus = TaskEnd['status'];

/** What most tasks lack. It is kept apart so that a plain task stays small. */
export class TaskExtras {
  signal: AbortSignal | undefined = undefined;
  transfer: TaskOptions['transfer'] = undefined;
  timeoutMs = Infinity;
  /** The time after which it must not start. */
  startBy = Infinity;
  queueTimer: Timer | undefined = undefined;
  runTimer: Timer | undefined = undefined;
  graceTimer: Timer | undefined = undefined;
  /** Set when it is interrupted, which is also when its owner is told. */
  interruption: { readonly status: EndStatus; readonly error: unknown } | undefined = undefined;
  onAdmitted: (() => void) | undefined = undefined;
  onEnded: (() => void) | undefined = undefined;
  /** Where a generator task's values go, and how far it may run ahead. */
  stream: { readonly ahead: number; push(value: unknown): void } | undefined = undefined;
  /** Pairs of a plugin and what its `onSubmit` returned. */
  pluginStates: unknown[] | undefined = undefined;
  attachments: Record<string, unknown> | undefined = undefined;
  submittedAt: number | undefined = undefined;
  /** Whether `beforeExecute` has been called. */
  announced = false;
  /** Its context, while it runs on its caller. */
  callerContext: Context | undefined = undefined;
}

/** One submission, from the call to its end. */
export abstract class Task implements TaskInfo {
  readonly pool: Pool;
  readonly id: number;
  abstract readonly name: string;
  /** The caller's own value, until the crew has a copy. */
  input: unknown;
  state = NEW;
  priority = 0;
  tag: unknown = undefined;
  inputBytes = 0;
  extras: TaskExtras | undefined = undefined;
  previous: Task | undefined = undefined;
  next: Task | undefined = undefined;
  /** The owner's end. A task from `execute` has none of the three. */
  future: (Promise<unknown> & { quiet?: true; cancel(): boolean }) | undefined = undefined;
  resolve: ((value: unknown) => void) | undefined = undefined;
  /** `chosen` marks an outcome that the user asked for, which nobody needs to observe. */
  reject: ((error: unknown, chosen: boolean) => void) | undefined = undefined;

  constructor(pool: Pool, input: unknown) {
    this.pool = pool;
    this.id = ++pool.lastTaskId;
    this.input = input;
  }

  get timeoutMs(): number | undefined {
    return this.extras?.timeoutMs === Infinity ? undefined : this.extras?.timeoutMs;
  }

  needExtras(): TaskExtras {
    this.extras ??= new TaskExtras();
    return this.extras;
  }

  /** A plain copy, for what outlives the task. */
  describe(): TaskInfo {
    return {
      id: this.id,
      name: this.name,
      priority: this.priority,
      tag: this.tag,
      timeoutMs: this.timeoutMs,
      inputBytes: this.inputBytes,
    };
  }
}
