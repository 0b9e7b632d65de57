import type { Worker } from 'node:worker_threads';
import { systemClock } from './clock.js';
import { heapLimitMb } from './heap-flags.js';
import { processWide } from './process-wide.js';

/**
 * Keeps a worker thread from ending. Node's inspector aborts the process if it sends anything to a worker that is being
 * torn down, so a tool that uses it must hold the lock of every thread that its session is attached to.
 */
export interface ExitLock {
  /** When the thread was first seen to be on its way out, by `performance.now()`. */
  readonly endingSince: number | undefined;
  /** A thread whose heap grows to this size ends, whoever holds the lock. Known once the thread runs. */
  readonly heapLimitMb: number;
  /** False if the thread has begun to end. Otherwise its own exit, and the pool's kill, wait for `release`. */
  tryAcquire(): boolean;
  release(): void;
}

// The bits of the word that the owner and the thread share. Only the owner changes HELD, and ENDING is never cleared.
const HELD = 1;
const ENDING = 2;

/** The thread's half, for a script in which `exitWord` is `WorkerExitLock.word`. */
export const WAIT_AT_EXIT = `const { or, wait } = Atomics;
process.on('exit', () => or(exitWord, 0, ${ENDING}) === ${HELD} && wait(exitWord, 0, ${HELD | ENDING}));`;

const KILL_AGAIN_MS = [100, 200, 400, 800, 1600, 3200, 6400];

const locks = processWide('exitLocks', () => new Map<number, ExitLock>());

/** The lock of each live thread that `workerThreads()` has started from the calling thread, by `threadId`. */
export function exitLocks(): ReadonlyMap<number, ExitLock> {
  return locks;
}

export class WorkerExitLock implements ExitLock {
  readonly word = new Int32Array(new SharedArrayBuffer(4));
  endingSince: number | undefined = undefined;
  private readonly worker: Worker;
  private holders = 0;
  private wasHeld = false;
  private killWaits = false;

  constructor(worker: Worker) {
    const { threadId } = worker;
    this.worker = worker;
    locks.set(threadId, this);
    worker.once('exit', () => locks.delete(threadId));
  }

  get heapLimitMb(): number {
    return heapLimitMb(this.worker);
  }

  tryAcquire(): boolean {
    if (this.holders === 0 && Atomics.compareExchange(this.word, 0, 0, HELD) !== 0) {
      this.endingSince ??= systemClock.now();
      return false;
    }
    this.holders++;
    this.wasHeld = true;
    return true;
  }

  release(): void {
    if (--this.holders > 0) return;
    Atomics.and(this.word, 0, ~HELD);
    Atomics.notify(this.word, 0);
    if (this.killWaits) this.kill();
  }

  /** Terminates the thread, as soon as nobody holds the lock. */
  kill(): void {
    this.killWaits = this.holders > 0;
    if (this.killWaits) return;
    Atomics.or(this.word, 0, ENDING);
    this.endingSince ??= systemClock.now();
    const terminate = (): void => void this.worker.terminate();
    terminate();
    // A thread may still have an inspector's expression to evaluate, and V8 drops a termination that comes meanwhile.
    if (!this.wasHeld) return;
    const timers = KILL_AGAIN_MS.map((delayMs) => systemClock.setTimer(terminate, delayMs, false));
    this.worker.once('exit', () => {
      for (const timer of timers) timer.cancel();
    });
  }
}
