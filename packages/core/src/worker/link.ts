import type { OwnerMail, ThreadMail, Ticket } from '../channel/mail.js';
import type { Transferable } from '../values/index.js';

/** A thread's line to its owner, with shared memory or without. */
export interface Link {
  /** The task found by `peek`, or one that came by mail. */
  readonly ticket: Ticket;
  /** Finds the next open task without taking it. */
  peek(): boolean;
  /** Takes that task. False if it has gone. */
  claim(now: number): boolean;
  /** The claimed task's input, unless it goes by message. */
  input(): unknown;
  /** Waits a moment, without the event loop, for a task or mail. False if the thread should sleep instead. */
  linger(): boolean;
  /** Spins until there is mail, and delivers it, or gives up. */
  spinForMail(): void;
  /** Calls `wake` when there may be a task. Mail does not call it. */
  sleep(wake: () => void): void;
  /** Call this on waking, for whatever reason. */
  awake(): void;
  /** False while the owner has yet to read too many records. */
  hasRoom(): boolean;
  /** Reports on the claimed task. Throws, and reports nothing, if a returned or yielded value cannot be copied. */
  report(kind: number, startedAt: number, endedAt: number, value?: unknown, transfer?: readonly Transferable[]): void;
  /** Whether waiting for mail keeps the thread alive, as it does at first. */
  keepAlive(keeps: boolean): void;
  /** Delivers waiting mail now. */
  poll(): void;
  send(mail: ThreadMail, transfer?: readonly Transferable[]): void;
}

export type MailListener = (mail: OwnerMail) => void;
