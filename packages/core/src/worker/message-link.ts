import type { OwnerConnection } from '../api/thread-factory.js';
import {
  ANNOUNCE,
  hasValue,
  LEFT_CALL,
  type Offer,
  type OwnerMessage,
  STARTED,
  THREW,
  type ThreadMessage,
  type Ticket,
} from '../transport/protocol.js';
import { type PackedValue, pack, packThrown, type Transferable, takeOwnership, unpack } from '../values/index.js';
import type { Assignment, Link, LinkListener } from './link.js';

/** For a thread without shared memory. The owner claims its tasks for it, and sends them. */
export class MessageLink implements Link {
  readonly assigned: Assignment[] = [];
  readonly awaitsInput = false;
  readonly block: (() => void) | undefined;
  private readonly connection: OwnerConnection;
  private readonly listener: LinkListener;
  private readonly offers: Offer[] = [];
  private claimed: Offer[2] | undefined = undefined;
  private hasOtherTasks = false;
  /** The task that is inside its call, if it began beside others. The owner must not blame those if it blocks. */
  private inCall: number | undefined = undefined;

  constructor(connection: OwnerConnection, listener: LinkListener) {
    this.connection = connection;
    this.listener = listener;
    this.block = connection.wait?.bind(connection);
  }

  /** The owner takes an offer that is not announced to begin only after the task before it has ended. */
  peek(hasOtherTasks: boolean): Ticket | undefined {
    const offer = this.offers[0];
    this.hasOtherTasks = hasOtherTasks;
    if (offer === undefined || (hasOtherTasks && (offer[1] & ANNOUNCE) === 0)) return undefined;
    return { runId: offer[0], header: offer[1], timeoutMs: offer[3] ?? Infinity, startBy: offer[4] ?? Infinity };
  }

  deferMs(): number {
    return 0;
  }

  claim(): boolean {
    const isPermitted = this.connection.takePermit!();
    if (isPermitted && this.hasOtherTasks) this.inCall = this.offers[0]![0];
    if (isPermitted) this.claimed = this.offers.shift()![2];
    else this.offers.length = 0;
    return isPermitted;
  }

  input(): unknown {
    const input = this.claimed!;
    this.claimed = undefined;
    if (typeof input !== 'string' && 'bytes' in input) return unpack(input);
    return unpack({ bytes: input, attachments: undefined, transfer: undefined, size: input.length });
  }

  /** A send waits for as long as the owner is slow, as a write to a full pipe does. */
  hasRoom(): boolean {
    return true;
  }

  report(
    kind: number,
    runId: number,
    startedAt: number,
    endedAt: number,
    value?: unknown,
    transfer?: readonly Transferable[],
  ): number {
    let packed: PackedValue | undefined;
    if (hasValue(kind)) packed = kind === THREW ? packThrown(value) : pack(value, transfer);
    if (transfer !== undefined) takeOwnership(packed, transfer);
    const record = { type: 'record', kind, runId, startedAt, endedAt, value: packed } as const;
    this.send(kind === STARTED && runId === this.inCall ? { ...record, isInCall: true } : record, packed?.transfer);
    if (kind <= THREW) this.inCall = undefined;
    return packed?.size ?? 0;
  }

  send(message: ThreadMessage, transfer?: readonly Transferable[]): void {
    this.connection.send(message, transfer as Parameters<OwnerConnection['send']>[1]);
  }

  receive(message: OwnerMessage): void {
    const { listener } = this;
    if (message.type === 'offer') this.offers.push(...message.offers);
    else if (message.type === 'assign') this.assigned.push(message);
    else if (message.type === 'reply')
      listener.replied(message.request, message.kind, () => message.value && unpack(message.value));
    else if (message.type === 'recall') {
      this.offers.length = 0;
      this.send({ type: 'recalled' });
    } else if (message.type !== 'reserve' && message.type !== 'input' && message.type !== 'slotWindow')
      listener.receive(message);
    listener.wake();
  }

  poll(): void {
    this.connection.poll?.();
  }

  keepAlive(keeps: boolean): void {
    this.connection.keepAlive?.(keeps);
  }

  leftCall(): void {
    if (this.inCall !== undefined) this.report(LEFT_CALL, this.inCall, 0, 0);
    this.inCall = undefined;
  }

  linger(): boolean {
    return false;
  }

  // All that it waits for comes as a message, and the owner can see none of its state.
  begins(): void {}
  showLoad(): void {}
  sleep(): void {}
  yielding(): void {}
  awake(): void {}
}
