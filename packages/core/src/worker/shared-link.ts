import { type MessagePort, postMessage, takeMessage } from '../platform/ports.js';
import { Claimer, peekBoth } from '../transport/claimer.js';
import {
  alignUp,
  distance,
  HIGHEST_SLOT,
  IN_CALL,
  IN_SLOT_WINDOW,
  LATEST_RUN,
  LATEST_START,
  MESSAGE_COUNT,
  MESSAGE_COUNT_SHIFT,
  RECORD_COUNT,
  RECORDS,
  REPLIES,
  VALUE_KIB_TAKEN,
  VALUE_ON_PORT,
  WAKE_OWNER_BELOW,
} from '../transport/layout.js';
import {
  BY_MESSAGE,
  hasValue,
  NO_RUN,
  type OwnerMessage,
  STARTED,
  type StartMessage,
  THREW,
  type ThreadMessage,
  type Ticket,
  WANTS_INPUT,
} from '../transport/protocol.js';
import { RecordReader } from '../transport/shared/record-reader.js';
import { RecordWriter } from '../transport/shared/record-writer.js';
import {
  decode,
  encode,
  encodeThrown,
  Memory,
  type PackedValue,
  sendOwned,
  type Transferable,
  takeOwnership,
  unpack,
} from '../values/index.js';
import { Idler } from './idler.js';
import type { Assignment, Link, LinkListener } from './link.js';
import { Loads } from './loads.js';
import { nap } from './nap.js';

/** With this much waiting on the value port before the latest value, the thread begins no more work. */
const MOST_UNTAKEN_KIB = 64 * 1024;
/** What a task with no requests writes at most: `WANTS_INPUT`, `STARTED` and its outcome. */
const RECORDS_PER_TASK = 3;

/** The fast path: claims tasks from the windows, and writes records to the thread's own memory. */
export class SharedLink implements Link {
  readonly assigned: Assignment[] = [];
  private readonly id: number;
  private readonly window: Int32Array<SharedArrayBuffer>;
  private readonly inputs: Memory;
  private readonly memory: Int32Array<SharedArrayBuffer>;
  private readonly doubles: Float64Array;
  private readonly records: RecordWriter;
  private replies: RecordReader | undefined = undefined;
  private readonly port: MessagePort;
  private readonly valuePort: MessagePort;
  private readonly idler: Idler;
  private readonly loads: Loads;
  private readonly listener: LinkListener;
  private readonly common: Claimer;
  private own: Claimer | undefined = undefined;
  /** Where the task last found is. Undefined for the first reserved one. */
  private found: Claimer | undefined = undefined;
  private readonly reserved: Assignment[] = [];
  /** The task whose input it has asked for. */
  private awaited: Ticket | undefined = undefined;
  private receivedCount = 0;
  private sentCount = 0;
  /** How much it has sent on the value port, in all and before the latest value. */
  private sentKib = 0;
  private earlierKib = 0;
  private isEncoding = false;

  constructor({ id, slot, shared }: StartMessage, now: () => number, listener: LinkListener) {
    const { window, memory, port, valuePort } = shared!;
    this.id = id;
    this.window = new Int32Array(window);
    this.inputs = new Memory(window);
    this.memory = new Int32Array(memory);
    this.doubles = new Float64Array(memory);
    this.records = new RecordWriter(memory, RECORDS);
    this.port = port;
    this.valuePort = valuePort;
    this.listener = listener;
    this.common = new Claimer(window, id, 0);
    this.loads = new Loads(this.window, slot);
    this.idler = new Idler({
      id,
      window: this.window,
      memory: this.memory,
      now,
      ownTail: () => this.own?.tail,
      hasNews: this.hasNews,
      wake: listener.wake,
    });
    port.on('message', (message: OwnerMessage) => this.receive(message));
  }

  get awaitsInput(): boolean {
    return this.awaited !== undefined;
  }

  peek(): Ticket | undefined {
    if (this.idler.isStandingBy) return undefined;
    const found = peekBoth(this.common, this.own);
    const reserved = this.reserved[0]?.ticket;
    this.found = found;
    if (reserved === undefined) return found;
    const inSameWindow = found !== undefined && ((found.runId ^ reserved.runId) & IN_SLOT_WINDOW) === 0;
    if (inSameWindow && distance(found.runId, reserved.runId) > 0) return found;
    this.found = undefined;
    return reserved;
  }

  deferMs(load: number, now: number): number {
    return this.found === this.common ? this.loads.deferMs(load, this.common.openCount, now) : 0;
  }

  claim(now: number): boolean {
    const { found } = this;
    if (found === undefined || (found.header & BY_MESSAGE) !== 0) return this.claimWithoutInput(now);
    // Written first, so that an owner who sees the claim sees this too.
    this.begins(found.runId, now);
    return found.claim();
  }

  input(): unknown {
    return decode(this.inputs, this.found!.offset);
  }

  begins(runId: number, now: number): void {
    this.doubles[LATEST_START] = now;
    this.memory[LATEST_RUN] = runId;
    this.memory[IN_CALL] = 1;
  }

  leftCall(): void {
    this.memory[IN_CALL] = 0;
  }

  hasRoom(): boolean {
    if (!this.records.hasRoom(RECORDS_PER_TASK)) return false;
    return (
      this.sentKib === 0 || ((this.earlierKib - Atomics.load(this.memory, VALUE_KIB_TAKEN)) | 0) < MOST_UNTAKEN_KIB
    );
  }

  report(
    kind: number,
    runId: number,
    startedAt: number,
    endedAt: number,
    value?: unknown,
    transfer?: readonly Transferable[],
  ): number {
    const { records, window } = this;
    if (this.isEncoding)
      throw new TypeError("A task's context cannot be used by a getter of a value that is being copied");
    while (!records.hasRoom(1)) nap(1);
    if (kind > THREW && this.replies === undefined) this.replies = new RecordReader(this.memory.buffer, REPLIES);
    // Before the record is written, since an atomic operation waits for every store ahead of it.
    const order = Atomics.add(window, RECORD_COUNT, 1);
    const encoded = hasValue(kind) ? this.encode(kind, value, transfer) : records.valueStart;
    const isOnPort = typeof encoded !== 'number';
    const end = isOnPort ? records.valueStart : encoded;
    const bytes = isOnPort ? encoded.size : alignUp(end) - records.valueStart;
    const flags = kind | (isOnPort ? VALUE_ON_PORT : 0) | (this.sentCount << MESSAGE_COUNT_SHIFT);
    records.commit(flags, runId, order, startedAt, endedAt, end);
    if (isOnPort) records.expect(bytes);
    if (runId === NO_RUN) this.send({ type: 'recorded' });

    // Rule 8. A result may wait for others, but for any other record the task may be waiting.
    const threshold = Atomics.load(window, WAKE_OWNER_BELOW);
    if (threshold === 0 || ((kind <= THREW || kind === STARTED) && this.openCount() >= threshold)) return bytes;
    if (Atomics.exchange(window, WAKE_OWNER_BELOW, 0) !== 0) Atomics.notify(window, WAKE_OWNER_BELOW);
    return bytes;
  }

  send(message: ThreadMessage, transfer?: readonly Transferable[]): void {
    postMessage(this.port, message, transfer);
    this.sentCount = (this.sentCount + 1) | 0;
  }

  receive(message: OwnerMessage): void {
    const { listener } = this;
    this.receivedCount = (this.receivedCount + 1) | 0;
    if (message.type === 'assign') this.assigned.push(message);
    else if (message.type === 'reserve') this.reserved.push(message);
    else if (message.type === 'slotWindow') this.own = new Claimer(message.window, this.id, IN_SLOT_WINDOW);
    else if (message.type === 'reply')
      listener.replied(message.request, message.kind, () => message.value && unpack(message.value));
    else if (message.type === 'input') {
      if (message.input !== undefined) this.assigned.push({ ticket: this.awaited!, input: message.input });
      this.awaited = undefined;
    } else if (message.type !== 'offer' && message.type !== 'recall') listener.receive(message);
    this.idler.isStandingBy = false;
    listener.wake();
  }

  poll(): void {
    while (this.hasMessage()) this.receive(takeMessage<OwnerMessage>(this.port)!);
    if (this.replies?.refresh()) this.readReplies(this.replies);
  }

  showLoad(load: number | undefined): void {
    if (load === 0) this.loads.forget();
    this.loads.show(load);
  }

  linger(wantsTask: boolean, mayBlock: boolean): boolean {
    return this.idler.linger(wantsTask, mayBlock);
  }

  sleep(wantsTask: boolean): void {
    this.idler.sleep(wantsTask);
  }

  yielding(): void {
    this.idler.yielding();
  }

  awake(): void {
    this.idler.awake();
  }

  readonly block = (): void => this.idler.block();

  keepAlive(keeps: boolean): void {
    if (keeps) this.port.ref();
    else this.port.unref();
  }

  /** Either way the task goes on as an assigned one, once its input is here. Returns false, since it is not yet begun. */
  private claimWithoutInput(now: number): false {
    const { found } = this;
    this.begins(NO_RUN, now);
    if (found === undefined) {
      const reserved = this.reserved.shift()!;
      const { runId } = reserved.ticket;
      const claimer = (runId & IN_SLOT_WINDOW) === 0 ? this.common : this.own!;
      if (claimer.claimReserved(runId)) this.assigned.push(reserved);
    } else if (found.claim()) {
      const { runId, header, timeoutMs, startBy } = found;
      this.awaited = { runId, header, timeoutMs, startBy };
      this.report(WANTS_INPUT, runId, now, now);
    }
    return false;
  }

  /** Returns where the value ends in the ring, or else the value as it was sent on the port. */
  private encode(kind: number, value: unknown, transfer: readonly Transferable[] | undefined): number | PackedValue {
    const { records } = this;
    const limit = records.valueLimit();
    let encoded: number | PackedValue;
    this.isEncoding = true;
    try {
      encoded = (kind === THREW ? encodeThrown : encode)(value, records.memory, records.valueStart, limit, transfer);
    } finally {
      this.isEncoding = false;
    }
    if (typeof encoded !== 'number') this.sendValue(encoded, transfer);
    else if (transfer !== undefined) takeOwnership(undefined, transfer);
    return encoded;
  }

  private sendValue(value: PackedValue, transfer: readonly Transferable[] = []): void {
    sendOwned(value, transfer, () => postMessage(this.valuePort, value, value.transfer));
    this.earlierKib = this.sentKib;
    this.sentKib = (this.sentKib + Math.ceil(value.size / 1024)) | 0;
  }

  /** An estimate for the whole pool, which takes the other slots' windows to be like this one's. */
  private openCount(): number {
    return this.common.openCount + (this.own === undefined ? 0 : this.own.openCount * this.window[HIGHEST_SLOT]!);
  }

  private readReplies(replies: RecordReader): void {
    do this.listener.replied(replies.id, replies.kind, this.readReply);
    while (replies.advance());
    replies.release();
    this.listener.wake();
  }

  private readonly readReply = (): unknown => this.replies!.value();

  private readonly hasNews = (tasksToo: boolean): boolean =>
    (tasksToo && (this.common.hasNews() || this.own?.hasNews() === true)) ||
    this.hasMessage() ||
    this.replies?.refresh() === true;

  /** The event loop may deliver a message before the owner has counted it, so the difference can be negative. */
  private hasMessage(): boolean {
    return ((Atomics.load(this.memory, MESSAGE_COUNT) - this.receivedCount) | 0) > 0;
  }
}
