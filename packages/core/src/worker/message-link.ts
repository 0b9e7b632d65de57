import type { Transferable as Movable } from 'node:worker_threads';
import type { OwnerConnection } from '../api/thread-factory.js';
import { hasValue, THREW } from '../channel/layout.js';
import type { OwnerMail, ThreadMail, Ticket } from '../channel/mail.js';
import { type Parcel, pack, packThrown, type Transferable, takeOwnership, unpack } from '../values/index.js';
import type { Link } from './link.js';

/** For a thread without shared memory. The owner claims its tasks for it, one at a time, and sends each. */
export class MessageLink implements Link {
  ticket: Ticket = { position: 0, header: 0, timeoutMs: Infinity, startBy: Infinity };
  private readonly connection: OwnerConnection;
  private parcel: Parcel | undefined = undefined;

  constructor(connection: OwnerConnection) {
    this.connection = connection;
  }

  /** Whether it holds a task that has not begun. */
  peek(): boolean {
    return this.parcel !== undefined;
  }

  take({ ticket, input }: Extract<OwnerMail, { type: 'task' }>): void {
    this.ticket = ticket;
    this.parcel = input;
  }

  claim(): boolean {
    return true;
  }

  input(): unknown {
    const parcel = this.parcel!;
    this.parcel = undefined;
    return unpack(parcel);
  }

  spin(): boolean {
    return false;
  }

  spinForMail(): void {}

  /** Tasks come as mail, which wakes the thread by itself. */
  sleep(wake: () => void): void {
    if (this.peek()) wake();
  }

  awake(): void {}

  hasRoom(): boolean {
    return true;
  }

  report(kind: number, startedAt: number, endedAt: number, value?: unknown, transfer?: readonly Transferable[]): void {
    let parcel: Parcel | undefined;
    if (hasValue(kind)) parcel = kind === THREW ? packThrown(value) : pack(value, transfer);
    if (transfer !== undefined) takeOwnership(parcel, transfer);
    this.send({ type: 'record', kind, startedAt, endedAt, value: parcel }, parcel?.transfer);
  }

  poll(): void {
    this.connection.poll?.();
  }

  send(mail: ThreadMail, transfer?: readonly Transferable[]): void {
    this.connection.send(mail, transfer as Movable[] | undefined);
  }
}
