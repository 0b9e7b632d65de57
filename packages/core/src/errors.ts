import type { PoolStats } from './api/executor.js';
import type { RejectionReason } from './api/policy.js';
import type { ThreadExit } from './api/thread-factory.js';

/** `instanceof` goes by code, so it holds across threads and between the `import` and `require` copies of core. */
abstract class PoolError extends Error {
  static readonly code: string;
  readonly code: string;

  static override [Symbol.hasInstance](value: unknown): boolean {
    // biome-ignore lint/complexity/noThisInStatic: `this` is the subclass on the right of `instanceof`
    const target = this as typeof PoolError;
    if (!Object.hasOwn(target, 'code')) return Function.prototype[Symbol.hasInstance].call(target, value);
    return typeof value === 'object' && value !== null && (value as { code?: unknown }).code === target.code;
  }

  constructor(name: string, message: string, options?: ErrorOptions) {
    super(message, options);
    this.name = name;
    this.code = new.target.code;
  }
}

/** Until a stack is first read, V8 keeps the objects in its frames alive, so a kept error would keep its whole pool. */
function releaseFrames(error: Error): void {
  void error.stack;
}

/** The pool refused the task, or a policy discarded it. */
export class RejectedExecutionError extends PoolError {
  static override readonly code = 'ERR_THREADWRIGHT_REJECTED';
  readonly poolName: string;
  readonly reason: RejectionReason;
  /** The pool at the moment of the refusal. */
  readonly stats: PoolStats;

  constructor(message: string, refusal: { poolName: string; reason: RejectionReason; stats: PoolStats }) {
    super('RejectedExecutionError', message);
    this.poolName = refusal.poolName;
    this.reason = refusal.reason;
    this.stats = refusal.stats;
  }
}

/** The task was cancelled. If a signal did it, the signal's reason is the `cause`. */
export class CancellationError extends PoolError {
  static override readonly code = 'ERR_THREADWRIGHT_CANCELLED';

  constructor(message = 'The task was cancelled', options?: ErrorOptions) {
    super('CancellationError', message, options);
  }
}

/** The task ran, or waited, for longer than it was allowed. */
export class TimeoutError extends PoolError {
  static override readonly code = 'ERR_THREADWRIGHT_TIMEOUT';

  constructor(message = 'The task timed out', options?: ErrorOptions) {
    super('TimeoutError', message, options);
    releaseFrames(this);
  }
}

/** A thread died, or will not. What killed it, where known, is the `cause`. */
export class ThreadCrashError extends PoolError {
  static override readonly code = 'ERR_THREADWRIGHT_THREAD_CRASH';
  readonly threadName: string;
  readonly exitCode: number | undefined;
  readonly signal: string | undefined;

  constructor(message: string, threadName: string, exit: ThreadExit = {}) {
    super('ThreadCrashError', message, 'error' in exit ? { cause: exit.error } : undefined);
    this.threadName = threadName;
    this.exitCode = exit.code;
    this.signal = exit.signal;
    releaseFrames(this);
  }
}

/** A thread could not load the task module or run a set-up hook. The original error is the `cause`. */
export class ThreadStartError extends PoolError {
  static override readonly code = 'ERR_THREADWRIGHT_THREAD_START';

  constructor(message: string, options?: ErrorOptions) {
    super('ThreadStartError', message, options);
    releaseFrames(this);
  }
}

/** What a task throws when it gives way to an interrupt, as opposed to failing by itself. */
export function isInterruptEcho(error: unknown): boolean {
  try {
    return error instanceof CancellationError || error instanceof TimeoutError || Object(error).name === 'AbortError';
  } catch {
    // A closure may throw anything, a revoked proxy included.
    return false;
  }
}

export function abortError(what: string, signal: AbortSignal): Error {
  return new CancellationError(`${what} was cancelled by its signal`, { cause: signal.reason });
}
