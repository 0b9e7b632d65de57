import type { ControlMessage, OwnerMessage, ThreadMessage, Ticket } from '../transport/protocol.js';
import type { PackedValue, Transferable } from '../values/index.js';

/** A task that is the thread's own, with its input. */
export interface Assignment {
  readonly ticket: Ticket;
  readonly input: PackedValue;
}

export interface LinkListener {
  receive(message: ControlMessage): void;
  /** `read` rebuilds the value. It works only during the call, and may throw. */
  replied(request: number, kind: number, read: () => unknown): void;
  /** There may be something to do. */
  wake(): void;
}

/** A thread's end of the transport, with shared memory or without. */
export interface Link {
  /** The tasks that are the thread's own and have not begun, oldest first. It must run them, even if it is leaving. */
  readonly assigned: Assignment[];
  /** True while it has claimed a task whose input has not come. */
  readonly awaitsInput: boolean;
  /** Finds the next task without taking it. The ticket may change at the next call. */
  peek(hasOtherTasks: boolean): Ticket | undefined;
  /** How long a thread with `load` tasks should leave the open ones to threads that have fewer. */
  deferMs(load: number, now: number): number;
  /** Takes the task last found. False if it has gone, or must wait for its input. */
  claim(now: number): boolean;
  /** The input of the task last claimed. */
  input(): unknown;
  /** Tells the owner, without a record, that an assigned task begins. */
  begins(runId: number, now: number): void;
  /** Tells the owner that the call that began a task has returned a promise. */
  leftCall(): void;

  /** False while the owner has yet to read too much. */
  hasRoom(): boolean;
  /** Returns the size of the value. Throws, and reports nothing, if it cannot be copied. */
  report(
    kind: number,
    runId: number,
    startedAt: number,
    endedAt: number,
    value?: unknown,
    transfer?: readonly Transferable[],
  ): number;
  send(message: ThreadMessage, transfer?: readonly Transferable[]): void;
  receive(message: OwnerMessage): void;
  /** Delivers waiting messages and replies now. */
  poll(): void;

  /** Tells the other threads how many tasks it has, or with undefined that it would take none. */
  showLoad(load: number | undefined): void;
  /** Waits a moment, without the event loop, for something to do. False if the thread should sleep instead. */
  linger(wantsTask: boolean, mayBlock: boolean): boolean;
  /** Leads to `wake` when there may be a reply or, if it `wantsTask`, a task. A message always does. */
  sleep(wantsTask: boolean): void;
  /** Call this before a turn of the event loop, and `awake` after that or a sleep. */
  yielding(): void;
  awake(): void;
  /** Blocks until there may be a reply or a message. Undefined where the thread cannot. */
  readonly block: (() => void) | undefined;
  /** Whether waiting for messages keeps the thread alive, as it does at first. */
  keepAlive(keeps: boolean): void;
}
