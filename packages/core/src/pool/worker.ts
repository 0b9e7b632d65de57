import type { ThreadInfo } from '../api/executor.js';
import type { ThreadExitReason } from '../api/plugin.js';
import type { ThreadExit } from '../api/thread-factory.js';
import type { Timer } from '../platform/clock.js';
import type { Task } from './task.js';

export type WorkerState = 'delayed' | 'starting' | 'ready' | 'unwanted' | 'retiring' | 'killed' | 'stuck' | 'exited';

/**
 * Every change of a thread's state, with what causes it. It counts in the pool's size in the first three states, and
 * delays termination until the last. The model test holds the pool to this table.
 */
export const WORKER_TRANSITIONS: Readonly<Record<WorkerState, readonly WorkerState[]>> = {
  // Its slot is free and the back-off after a failed start is over, or the pool no longer wants it.
  delayed: ['starting', 'exited'],
  // It has loaded the task module, is let go before that, or fails to start.
  starting: ['ready', 'unwanted', 'exited'],
  // It is let go, or crashes.
  ready: ['retiring', 'exited'],
  // It has loaded after all, takes too long over that, or fails to.
  unwanted: ['retiring', 'killed', 'exited'],
  // A task or its teardown takes too long, or it leaves.
  retiring: ['killed', 'exited'],
  // It is inside a call that cannot be interrupted, or dies.
  killed: ['stuck', 'exited'],
  stuck: ['exited'],
  exited: [],
};

/** The state machine's record of one thread. Only `Workers` and `Launcher` change its state. */
export class Worker {
  /** The backend fills in `threadId` and `pid`. */
  readonly info: { -readonly [Key in keyof ThreadInfo]: ThreadInfo[Key] };
  readonly slot: number;
  readonly createdAt: number;
  state: WorkerState = 'delayed';
  /** Set when the pool lets it go. */
  exitReason: ThreadExitReason | undefined = undefined;
  /** Counts down to its killing or, after that, to the report that it is stuck. */
  exitTimer: Timer | undefined = undefined;
  /** What it was running when it was killed. */
  abandoned: readonly { readonly task: Task; readonly startedAt: number }[] = [];
  completed = 0;
  /** `completed` at the last look by `KeepAlive`, and since when it has stood still. */
  completedWhenSeen = 0;
  idleSince: number;
  private readonly startListeners: ((error: Error | undefined) => void)[] = [];

  constructor(id: number, slot: number, poolName: string, now: number) {
    this.info = { id, name: `${poolName}-${id}`, slot, threadId: undefined, pid: undefined };
    this.slot = slot;
    this.createdAt = now;
    this.idleSince = now;
  }

  get isLoading(): boolean {
    return this.state === 'delayed' || this.state === 'starting' || this.state === 'unwanted';
  }

  get isKilled(): boolean {
    return this.state === 'killed' || this.state === 'stuck';
  }

  /** Whether the pool had let it go, and it then ended cleanly or by the pool's own hand. */
  leftAsPlanned(exit: ThreadExit): boolean {
    return this.exitReason !== undefined && (this.isKilled || (!('error' in exit) && exit.code === 0));
  }

  /** Resolves when it is ready or no longer wanted. Rejects if it fails to start. */
  whenStarted(): Promise<void> {
    return new Promise((resolve, reject) => {
      this.startListeners.push((error) => (error === undefined ? resolve() : reject(error)));
    });
  }

  /** Returns whether anyone was listening. */
  endStart(error?: Error): boolean {
    const listeners = this.startListeners.splice(0);
    for (const listener of listeners) listener(error);
    return listeners.length > 0;
  }
}
