import type { Transferable as Movable } from 'node:worker_threads';
import type { OwnerConnection } from '../api/thread-factory.js';
import { hasValue, THREW } from '../channel/layout.js';
import type { OwnerMail, SentAhead, ThreadMail, Ticket } from '../channel/mail.js';
import { type PackedValue, pack, packThrown, type Transferable, takeOwnership, unpack } from '../values/index.js';
import type { Link } from './link.js';

/** For a thread without shared memory. The owner claims its tasks for it, and sends them. */
export class MessageLink implements Link {
  readonly ticket: Ticket = { position: 0, header: 0, timeoutMs: Infinity, startBy: Infinity };
  private readonly connection: OwnerConnection;
  private readonly ahead: SentAhead[] = [];
  /** The input of the last of those that it claimed. */
  private bytes: PackedValue['bytes'] = '';

  constructor(connection: OwnerConnection) {
    this.connection = connection;
  }

  /** A task that is sent alone shows that those still here have been recalled. */
  receive(mail: OwnerMail): void {
    if (mail.type === 'ahead') this.ahead.push(...mail.tasks);
    else if (mail.type === 'task') this.ahead.length = 0;
  }

  peek(): boolean {
    const next = this.ahead[0];
    if (next === undefined) return false;
    const { ticket } = this;
    ticket.position = next[0];
    ticket.header = next[1];
    ticket.timeoutMs = ticket.startBy = Infinity;
    return true;
  }

  claim(): boolean {
    const permitted = this.connection.takePermit!();
    if (permitted) this.bytes = this.ahead.shift()![2];
    else this.ahead.length = 0;
    return permitted;
  }

  input(): unknown {
    return unpack({ bytes: this.bytes, attachments: undefined, transfer: undefined, size: this.bytes.length });
  }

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
    let parcel: PackedValue | undefined;
    if (hasValue(kind)) parcel = kind === THREW ? packThrown(value) : pack(value, transfer);
    if (transfer !== undefined) takeOwnership(parcel, transfer);
    this.send({ type: 'record', kind, startedAt, endedAt, value: parcel }, parcel?.transfer);
  }

  keepAlive(keeps: boolean): void {
    this.connection.keepAlive?.(keeps);
  }

  poll(): void {
    this.connection.poll?.();
  }

  send(mail: ThreadMail, transfer?: readonly Transferable[]): void {
    this.connection.send(mail, transfer as Movable[] | undefined);
  }
}
