import type { ErrorOrigin } from '../api/executor.js';
import type { Plugin } from '../api/plugin.js';
import type { TaskOptions } from '../api/task.js';
import type { ThreadExit } from '../api/thread-factory.js';
import type { Context } from '../context.js';
import type { Operations } from './operations.js';
import type { EndStatus, Task } from './task.js';
import type { Worker } from './worker.js';

// The boundary between the state machine and what runs its tasks. Commands go down through `Backend`, and events come
// up through `BackendEvents`. Neither side knows anything else of the other.

/** How a thread ended. `setUp` is there if it said that loading a module or running a set-up had failed. */
export interface WorkerExit extends ThreadExit {
  readonly setUp?: { readonly advice: string | undefined } | undefined;
}

/** What becomes of a task that has started: it is left to finish, is told to stop, or also loses its thread if it runs on. */
export type Severity = 'leave' | 'signal' | 'force';

/** A task that is ready to be called on the owner's thread. */
export interface LocalCall {
  readonly context: Context;
  body(): unknown;
}

/**
 * Runs tasks. Published tasks are claimed in the order published, by whichever thread has a place. Every method is
 * called inside an operation, unless it says otherwise, and none but `collect` raises an event.
 */
export interface Backend {
  /** How many tasks, and how many bytes of input, may be published beyond the places on the threads. */
  readonly lookahead: number;
  readonly lookaheadBytes: number;
  /** Whether accepted work lets the process exit. */
  readonly daemon: boolean;
  /** Whether it has work besides tasks, for which the pool must have a thread. */
  readonly needsThread: boolean;

  /** Never throws. Success leads to `threadReady`, and failure to `threadExited`. */
  start(worker: Worker): void;
  /** The thread ends its tasks and exits. It claims nothing after a result that is not yet visible. */
  retire(worker: Worker): void;
  /**
   * Forgets the thread's `abandoned` tasks. Any other that it claims before it dies comes with `threadExited`. False if
   * it has no way to end the thread, which then exits when its task does.
   */
  kill(worker: Worker): boolean;
  /** The thread leads to `threadWornOut` as soon as it is between tasks. */
  recycle?(worker: Worker): void;
  /** Asks the thread's event loop for a sign of life. */
  ping?(worker: Worker): void;

  /** Copies the input and sets `inputBytes`, unless that is done. Called outside an operation, as it runs getters. */
  prepare(task: Task): void;
  /** The prepared task is accepted, so the caller's own objects can be let go. May follow its `publish`. */
  accept(task: Task): void;
  /** Undoes `prepare`. */
  release(task: Task): void;

  /** False, with no effect, if it has no room for now. A stack overflow inside it has no effect either. */
  publish(task: Task): boolean;
  /** Takes a published task back. False if it has started, or may have. */
  withdraw(task: Task): boolean;
  interrupt(task: Task, reason: Error): void;
  /** Interrupts whatever the threads run besides tasks. */
  interruptBroadcasts?(): void;
  /** Raises the events that have happened and not yet been heard of. */
  collect(): void;
  /** Called outside an operation, after each one: starts or sends what has been published. */
  dispatch(): void;
  /** Takes on a plugin's part in the threads. Returns what undoes that. Both are called outside an operation. */
  install?(plugin: Plugin): () => void;
  /** The pool has terminated. */
  close?(): void;

  // Questions, which change nothing.

  hasEvents(): boolean;
  /** The tasks that the thread has claimed and not been seen to finish, oldest first. */
  tasksOf(worker: Worker): Task[];
  workerOf(task: Task): Worker | undefined;
  /** When a claimed task began. May be late, but is never early. Undefined until it is known to have begun. */
  startedAt(task: Task): number | undefined;
  /** True if a task that could not be withdrawn is known to have ended, though `collect` cannot yet bring its report. */
  hasEnded?(task: Task): boolean;
  /** True if the last `ping` is unanswered, and no task but the suspects is known to be the cause. */
  isBlocked?(worker: Worker, suspects: readonly Task[]): boolean;
  activeMs?(worker: Worker): number | undefined;
  /** A new copy of a prepared input. */
  readInput(task: Task): unknown;
  /** How to run a prepared task on its caller, or the reason why it cannot run there. */
  callLocally(task: Task, module: object | undefined, deadline: number): LocalCall | string;
}

/** What a backend may tell the state machine, and ask of it. Events are raised inside an operation. */
export interface BackendEvents {
  readonly name: string;
  readonly operations: Operations;

  threadReady(worker: Worker): void;
  /** The thread has reached a limit of its factory's, or was asked to recycle, and claims no more. */
  threadWornOut(worker: Worker): void;
  /** All that it finished has been reported, and `tasks` died with it. `told`: somebody has had the cause. */
  threadExited(worker: Worker, exit: WorkerExit, tasks: readonly Task[], told: boolean): void;

  /** Needed only if `wantsStarts`, or if `startedAt` could not have told at an earlier time. */
  taskStarted(task: Task, worker: Worker, startedAt: number): void;
  taskPaused(task: Task): void;
  taskResumed(task: Task): void;
  taskFinished(
    task: Task,
    worker: Worker,
    succeeded: boolean,
    value: unknown,
    startedAt: number,
    endedAt: number,
  ): void;
  /** A thread claimed the task after its queue timeout, and did not run it. */
  taskExpired(task: Task): void;

  // Requests, which are made outside an operation.

  nextTaskId(): number;
  submitSubtask(task: Task, parent: Task, options: TaskOptions | undefined): void;
  /** Ends a task that has not started, and interrupts one that has. */
  abort(task: Task, status: EndStatus, error: unknown, severity: Severity): boolean;
  /** Calls `body` on the owner's thread, inside the plugins' hooks. */
  callWithHooks(task: Task, worker: Worker, startedAt: number, body: () => unknown): unknown;
  /** May also be called inside an operation. */
  reportError(error: unknown, origin?: ErrorOrigin): void;

  // Questions.

  readonly threadCount: number;
  /** Whether a plugin wants to hear of each start, of each run at all, and to read inputs at `shutdownNow`. */
  readonly wantsStarts: boolean;
  readonly wantsRuns: boolean;
  readonly wantsInputs: boolean;
  /** True if every task is a generator that only its consumer can move. */
  readonly waitsForConsumers: boolean;
}
