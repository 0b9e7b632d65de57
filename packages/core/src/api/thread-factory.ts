import type { Transferable } from 'node:worker_threads';

/** Makes the threads of a `ThreadPoolExecutor`. A "thread" is anything that can run a script and exchange messages. */
export interface ThreadFactory extends ThreadBehavior {
  /** Throwing counts as a failed start. */
  newThread(request: ThreadRequest): Thread;
}

/**
 * How the pool treats a thread. It may be set on the factory or on each thread, and the factory's wins. The built-in
 * factories set both, so one that wraps them and returns their threads keeps their options.
 */
export interface ThreadBehavior {
  /** True if accepted work must not keep the process alive. */
  readonly daemon?: boolean | undefined;
  readonly recycle?: RecycleLimits | undefined;
  /** Gets what threads print, in place of the owner's stdout and stderr. A throw goes to `onUncaughtError`. */
  readonly onOutput?: ((chunk: Buffer, origin: OutputOrigin) => void) | undefined;
}

export interface OutputOrigin {
  readonly stream: 'stdout' | 'stderr';
  readonly threadName: string;
}

/** A thread that passes either limit retires after its current task, and is replaced. */
export interface RecycleLimits {
  readonly afterTasks?: number | undefined;
  readonly aboveHeapBytes?: number | undefined;
}

export interface ThreadRequest {
  readonly name: string;
  /** From 1 to the pool's maximum size. No two of its working threads have the same. */
  readonly slot: number;
  /**
   * JavaScript for one expression, a function that takes an `OwnerConnection`. The thread evaluates it and
   * calls it. It needs no file, so it survives bundling.
   */
  readonly source: string;
  /** Call with each message from the thread, in order. */
  onMessage(message: unknown): void;
  /** Call with what a thread that shares no memory has printed, to hand it to the factory's `onOutput`. Never throws. */
  onOutput(chunk: Buffer, stream: OutputOrigin['stream']): void;
  /** Call once, when the thread is gone, after its last message. */
  onExit(exit: ThreadExit): void;
}

export interface ThreadExit {
  readonly code?: number | undefined;
  readonly signal?: string | undefined;
  /** What ended it, where known. */
  readonly error?: unknown;
}

/** The owner's handle on a thread. It must not keep the process alive: the pool does that while it has work. */
export interface Thread extends ThreadBehavior {
  /** True if `send` can carry a `SharedArrayBuffer` and a `MessagePort`. The pool then uses the fast path. */
  readonly sharesMemory: boolean;
  readonly threadId?: number | undefined;
  readonly pid?: number | undefined;
  /** Delivers in order, also before the thread is up. Throws if the message cannot be copied, but not if it is gone. */
  send(message: unknown, transfer?: readonly Transferable[]): void;
  /** How long its event loop has worked, as opposed to waited for events. Must not need the thread's help. */
  activeMs?(): number;
  /** Whether its event loop is waiting for events at this moment. Must not need the thread's help. */
  isWaiting?(): boolean;
  /** With these, a thread without shared memory is sent tasks that it cannot begin at once, which can be taken back. */
  readonly permits?: Permits | undefined;
  /** Ends the thread by force. `onExit` follows. */
  terminate(): void;
}

/** A count that the owner and a thread both change at once, with no message. It outlasts the thread. */
export interface Permits {
  /** Adds to the count. False if it could not. */
  grant(count: number): boolean;
  /** Sets the count to 0, and returns what it was, in one atomic step. */
  revoke(): number;
}

/** A thread's handle on its owner. */
export interface OwnerConnection {
  /** Delivers in order. Throws if the message cannot be copied. */
  send(message: unknown, transfer?: readonly Transferable[]): void;
  /** Sets the one listener, which keeps the thread alive. */
  listen(listener: (message: unknown) => void): void;
  /** Sets whether it does. With this, a task module that waits for nothing as it loads fails instead of hanging. */
  keepAlive?(keeps: boolean): void;
  /** Hands waiting messages to the listener at once. With it, `throwIfInterrupted` works without shared memory. */
  poll?(): void;
  /** Blocks until it has handed a message to the listener, or for some milliseconds. `callSync` needs it without shared memory. */
  wait?(): void;
  /** Takes 1 from the count of `Thread.permits`, in one atomic step. False if it is 0. */
  takePermit?(): boolean;
  /** Stands in for `import()`, where the source was evaluated somewhere that has none, as `node:vm` is. */
  importModule?(url: string): Promise<object>;
  /**
   * There if the thread runs on its owner's event loop, and so must leave `process` and the globals alone. `tasks` may give
   * the task module, which the thread then does not load.
   */
  readonly inline?: { tasks(url: string): object | undefined } | undefined;
  /** Ends the thread once its messages and output are on their way. */
  exit(code: number): void;
}
