import type { Plugin } from '../api/plugin.js';
import type { Task } from './task.js';
import type { Worker } from './worker.js';

/**
 * The threads, as the state machine sees them. The crew answers through the `Pool`'s `task...` methods and the
 * `Roster`'s `thread...` methods.
 *
 * Published tasks are claimed in the order published, by whichever thread is free.
 */
export interface Crew {
  /** How many tasks, and how many bytes of input, may be published beyond one task for each thread. */
  readonly lookahead: number;
  readonly lookaheadBytes: number;
  /** Whether accepted work lets the process exit. */
  readonly daemon: boolean;

  /** Never throws. Success leads to `threadReady`, and failure to `threadExited`. */
  start(worker: Worker): void;
  /** The thread ends its task, if it has one, and exits. It claims nothing after a result that is not yet visible. */
  retire(worker: Worker): void;
  kill(worker: Worker): void;
  /** The thread was counted, but will never be started. */
  abandon(): void;
  /** The task that the thread has claimed and not been seen to finish. */
  taskOf(worker: Worker): Task | undefined;
  /** When the thread began that task. May be late, but is never early. */
  startedAt(worker: Worker): number;

  /** Copies the input and sets `inputBytes`, unless that is done. Detaches nothing. Throws if it cannot be copied. */
  prepare(task: Task): void;
  /** The prepared task is accepted, so the caller's own objects can be let go. May follow its `publish`. */
  accept(task: Task): void;
  /** A new copy of a prepared input. */
  readInput(task: Task): unknown;
  /** Undoes `prepare`. */
  release(task: Task): void;
  /** The function that would run the task on its caller, or the reason why it cannot. */
  findOnCaller(task: Task, tasks: object | undefined): ((context: never) => unknown) | string;

  publish(task: Task): void;
  /** Takes a published task back. False if a thread has claimed it. */
  withdraw(task: Task): boolean;
  /** The thread that has claimed the task. */
  runnerOf(task: Task): Worker | undefined;
  /** True if a task that could not be withdrawn is known to have ended, though `collect` cannot yet bring its report. */
  hasReported?(task: Task): boolean;
  interrupt(task: Task, reason: Error): void;
  /** Interrupts whatever the threads run besides tasks. */
  interruptChores?(): void;
  /** Stops tracking a claimed task whose thread is dead or dying. */
  forget(task: Task): void;
  /** Reports now whatever has finished. False if nothing had, or if a report is already under way. */
  collect(): boolean;
  /** `collect`, unless that would feed a chain of promises that keeps the event loop from turning. */
  collectPolitely(): boolean;

  /** Takes on a plugin's part in the threads. Returns what undoes that. */
  install(plugin: Plugin): () => void;
}

export interface Timer {
  cancel(): void;
}

export interface Clock {
  now(): number;
  /** `delayMs` may be any size, `Infinity` included. */
  setTimer(callback: () => void, delayMs: number, keepsProcessAlive: boolean): Timer;
}
