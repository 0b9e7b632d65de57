import type { ThreadInfo } from '../api/executor.js';
import type { ThreadExitReason } from '../api/plugin.js';
import type { TaskInfo } from '../api/task.js';
import type { Thread, ThreadExit } from '../api/thread-factory.js';
import type { Timer } from './crew.js';

/** The state machine's record of one thread. */
export class Worker {
  readonly info: { -readonly [Key in keyof ThreadInfo]: ThreadInfo[Key] };
  readonly createdAt: number;
  /** A `'delayed'` thread counts in the pool's size while it waits out the back-off after a failed start. */
  phase: 'delayed' | 'starting' | 'ready' = 'delayed';
  /** Set when the pool lets it go. */
  exitReason: ThreadExitReason | undefined = undefined;
  killed = false;
  /** What it was running when it was killed. */
  lastTask: { readonly task: TaskInfo; readonly startedAt: number } | undefined = undefined;
  /** Counts down to its killing or, after that, to the report that it is stuck. */
  exitTimer: Timer | undefined = undefined;
  /** The crew's own note. The pool asks `startedAt` instead. */
  taskStartedAt = 0;
  completed = 0;
  /** Undefined until it is launched, and for a closure's place. */
  thread: Pick<Thread, 'activeMs'> | undefined = undefined;
  /** `completed` at the last look by `KeepAlive`, and since when it has stood still. */
  completedWhenSeen = 0;
  idleSince: number;
  private readonly startListeners: ((error: Error | undefined) => void)[] = [];

  constructor(id: number, poolName: string, now: number) {
    this.info = { id, name: `${poolName}-${id}`, threadId: undefined, pid: undefined };
    this.createdAt = now;
    this.idleSince = now;
  }

  /** Whether the pool had let it go, and it then ended cleanly or by the pool's own hand. */
  leftAsPlanned(exit: ThreadExit): boolean {
    return this.exitReason !== undefined && (this.killed || (!('error' in exit) && exit.code === 0));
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
