import type { TaskEnd } from '../api/plugin.js';
import type { TaskInfo, TaskKey, TaskOptions } from '../api/task.js';
import type { Callbacks } from '../api/task-types.js';
import type { Context } from '../context.js';
import type { AsyncContext } from '../platform/async-context.js';
import type { Timer } from '../platform/clock.js';

/** In nobody's hands: inside its submission, or on its way from one of the states below to another. */
export const NEW = 0;
/** Waiting for room in the queue, with its input not yet copied. */
export const WAITING = 1;
/** Accepted, and set aside because the consumer of its `map` has too many results unread. */
export const HELD = 2;
/** Queued behind an earlier task with the same `orderKey`. */
export const BLOCKED = 3;
/** Queued, and in a `WorkQueue`. */
export const QUEUED = 4;
/** Queued, but in no `WorkQueue`: the pool has none, or the task bypasses it or has just left it. */
export const READY = 5;
/** Offered to the threads. Only the backend knows whether one has claimed it. */
export const PUBLISHED = 6;
/** Started, and lending its place on a thread while it waits for subtasks or for a stream's consumer. */
export const PAUSED = 7;
/** Being run by its submitter, on a policy's word. */
export const ON_CALLER = 8;
/** A policy or plugin is storing it elsewhere. */
export const HANDED_OVER = 9;
export const ENDED = 10;

/** Every change of a task's state, with what causes it. The model test holds the pool to this table. */
export const TASK_TRANSITIONS: Readonly<Record<number, readonly number[]>> = {
  // It is admitted, has to wait, is placed by a policy, or ends.
  [NEW]: [WAITING, HELD, BLOCKED, QUEUED, READY, PAUSED, ON_CALLER, HANDED_OVER, ENDED],
  // Room is made, or it is cancelled or refused.
  [WAITING]: [NEW],
  [HELD]: [NEW],
  // The task before it has stopped, or it is cancelled.
  [BLOCKED]: [NEW],
  // The queue gives it up, or it is cancelled.
  [QUEUED]: [READY, NEW],
  // A thread has or will soon have a place for it, it is put back in its queue, or it is cancelled.
  [READY]: [PUBLISHED, QUEUED, NEW],
  // It is taken back before any thread has claimed it, or it pauses or ends.
  [PUBLISHED]: [READY, NEW],
  // It goes on, or ends.
  [PAUSED]: [PUBLISHED, NEW],
  [ON_CALLER]: [ENDED],
  [HANDED_OVER]: [ENDED],
  [ENDED]: [],
};

export type EndStatus = TaskEnd['status'];

/** The consumer of a generator task. */
export interface StreamSink {
  /** How many values the task may yield ahead of the consumer. */
  readonly ahead: number;
  /** Whether the task cannot go on until the consumer has taken some. */
  readonly isFull: boolean;
  push(value: unknown, bytes: number): void;
}

/** What most tasks lack. It is kept apart so that a plain task stays small. */
export class TaskExtras {
  // Its options.
  signal: AbortSignal | undefined = undefined;
  transfer: TaskOptions['transfer'] = undefined;
  timeoutMs = Infinity;
  /** The time after which it must not start. */
  startBy = Infinity;
  orderKey: TaskKey | undefined = undefined;
  threadKey: TaskKey | undefined = undefined;
  callbacks: Callbacks | undefined = undefined;
  onProgress: TaskOptions['onProgress'] = undefined;
  stream: StreamSink | undefined = undefined;
  /** The async context of its submission, if functions of the user's may be called for it. */
  asyncContext: AsyncContext | undefined = undefined;

  // Written by `Workload` and `OrderKeys`.
  /** The slot that its `threadKey` stands for, or 0. */
  slot = 0;
  /** Whether it has paused and gone on again. */
  hasResumed = false;
  holdsKey = false;
  previousWithKey: Task | undefined = undefined;
  nextWithKey: Task | undefined = undefined;

  // Written by `Admission`.
  parent: Task | undefined = undefined;
  /** How many ancestors it has. */
  depth = 0;
  subtasks: Set<Task> | undefined = undefined;

  // Written by `Deadlines` and `Interrupts`.
  queueTimer: Timer | undefined = undefined;
  runTimer: Timer | undefined = undefined;
  graceTimer: Timer | undefined = undefined;
  /** Set when its outcome is decided while it still runs, which is also when its owner is told. */
  earlyOutcome: { readonly status: EndStatus; readonly error: unknown } | undefined = undefined;
  /** `'overdue'` once it has ignored its interrupt for the whole grace, and `'abandoned'` once the pool stops waiting. */
  interrupt: 'sent' | 'overdue' | 'abandoned' | undefined = undefined;
  /** Its context, while it runs on its caller. */
  callerContext: Context | undefined = undefined;

  // Written by `Hooks`.
  /** Pairs of a plugin and what its `onSubmit` returned. */
  pluginStates: unknown[] | undefined = undefined;
  attachments: Record<string, unknown> | undefined = undefined;
  /** Whether `beforeExecute` has been called. */
  announced = false;

  // Like `resolve` and `reject`, these are called inside an operation.
  onAdmitted: (() => void) | undefined = undefined;
  endListeners: ((task: Task, status: EndStatus) => void)[] | undefined = undefined;
  /** It waits for room once the default queue holds this many tasks, though that is not yet full. */
  waitsAtQueueSize = Infinity;
}

/** One submission, from the call to its end. */
export abstract class Task implements TaskInfo {
  readonly id: number;
  abstract readonly name: string;
  /** The caller's own value, until the backend has a copy. */
  input: unknown;
  state = NEW;
  priority = 0;
  tag: unknown = undefined;
  inputBytes = 0;
  /** Set only while a plugin watches runs. */
  submittedAt: number | undefined = undefined;
  extras: TaskExtras | undefined = undefined;
  previous: Task | undefined = undefined;
  next: Task | undefined = undefined;
  /**
   * The owner's end. A task from `execute` has none of the three. The two functions are called inside an operation, so
   * they leave whatever calls the pool or users' code to `Operations.later`.
   */
  future: Promise<unknown> | undefined = undefined;
  resolve: ((value: unknown) => void) | undefined = undefined;
  /** `chosen` marks an outcome that the user asked for, which nobody needs to observe. */
  reject: ((error: unknown, chosen: boolean) => void) | undefined = undefined;

  constructor(id: number, input: unknown) {
    this.id = id;
    this.input = input;
  }

  get timeoutMs(): number | undefined {
    return this.extras?.timeoutMs === Infinity ? undefined : this.extras?.timeoutMs;
  }

  get orderKey(): TaskKey | undefined {
    return this.extras?.orderKey;
  }

  get threadKey(): TaskKey | undefined {
    return this.extras?.threadKey;
  }

  get parent(): Task | undefined {
    return this.extras?.parent;
  }

  /** How many ancestors it has. */
  get depth(): number {
    return this.extras === undefined ? 0 : this.extras.depth;
  }

  get localOptions(): TaskInfo['localOptions'] {
    return (['callbacks', 'onProgress'] as const).filter((option) => this.extras?.[option] !== undefined);
  }

  /** About how much memory its result holds. */
  abstract resultBytes(result: unknown): number;

  needExtras(): TaskExtras {
    this.extras ??= new TaskExtras();
    return this.extras;
  }

  /** V8 would put a function literal that is assigned to a property in the old generation, and the result with it. */
  settleWith(resolve: Task['resolve'], reject: Task['reject']): void {
    this.resolve = resolve;
    this.reject = reject;
  }

  onEnd(listener: (task: Task, status: EndStatus) => void): void {
    const extras = this.needExtras();
    if (extras.endListeners === undefined) extras.endListeners = [listener];
    else extras.endListeners.push(listener);
  }

  /** A plain copy, for what outlives the task. It names its parent, but not that one's. */
  describe(withParent = true): TaskInfo {
    const { id, name, priority, tag, timeoutMs, inputBytes, orderKey, threadKey } = this;
    const parent = withParent ? this.parent?.describe(false) : undefined;
    return { id, name, priority, tag, timeoutMs, inputBytes, orderKey, threadKey, parent };
  }
}
