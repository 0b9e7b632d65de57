import type { Transferable as Movable } from 'node:worker_threads';
import type { OwnerConnection } from '../api/thread-factory.js';
import { hasValue, THREW } from '../channel/layout.js';
import type { ThreadMail, Ticket } from '../channel/mail.js';
import { type Parcel, pack, packThrown, type Transferable, takeOwnership } from '../values/index.js';
import type { Link } from './link.js';

/** For a thread without shared memory. The owner claims its tasks for it, one at a time, and sends each. */
export class MessageLink implements Link {
  readonly ticket: Ticket = { position: 0, header: 0, timeoutMs: Infinity, startBy: Infinity };
  private readonly connection: OwnerConnection;

  constructor(connection: OwnerConnection) {
    this.connection = connection;
  }

  peek(): boolean {
    return false;
  }

  claim(): boolean {
    return false;
  }

  input(): undefined {}

  linger(): boolean {
    return false;
  }

  spinForMail(): void {}

  /** Tasks come as mail, which wakes the thread by itself. */
  sleep(): void {}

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
