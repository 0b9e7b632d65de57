import { type MessagePort, type Transferable as Movable, receiveMessageOnPort } from 'node:worker_threads';
import { Claimer } from '../channel/claimer.js';
import {
  BELL,
  CLAIMED_AT,
  distance,
  HEAD,
  hasValue,
  MAIL_COUNT,
  MAIL_COUNT_SHIFT,
  RECORD_COUNT,
  TAIL,
  THREW,
  VALUE_IN_MAIL,
  WANTS_INPUT,
  YIELDED,
} from '../channel/layout.js';
import type { OwnerMail, SharedParts, ThreadMail } from '../channel/mail.js';
import { RecordWriter } from '../channel/record-writer.js';
import { Spinner } from '../channel/spinner.js';
import {
  decode,
  encode,
  encodeThrown,
  Memory,
  type PackedValue,
  sendOwned,
  type Transferable,
  takeOwnership,
} from '../values/index.js';
import { Idler, SPIN_MS } from './idler.js';
import type { Link, MailListener } from './link.js';

/** The fast path: claims tasks from the window, and writes records to the desk. */
export class SharedLink implements Link {
  readonly ticket: Claimer;
  private readonly window: Int32Array<SharedArrayBuffer>;
  private readonly inputs: Memory;
  private readonly desk: Int32Array<SharedArrayBuffer>;
  private readonly deskDoubles: Float64Array;
  private readonly records: RecordWriter;
  private readonly port: MessagePort;
  private readonly valuePort: MessagePort;
  private readonly idler: Idler;
  private readonly mailSpinner: Spinner;
  private readonly listener: MailListener;
  private mailReceived = 0;
  private mailSent = 0;

  constructor(id: number, { window, desk, port, valuePort }: SharedParts, now: () => number, listener: MailListener) {
    this.ticket = new Claimer(window, id);
    this.window = new Int32Array(window);
    this.inputs = new Memory(window);
    this.desk = new Int32Array(desk);
    this.deskDoubles = new Float64Array(desk);
    this.records = new RecordWriter(desk);
    this.port = port;
    this.valuePort = valuePort;
    this.listener = listener;
    const hasNews = (): boolean => Atomics.load(this.window, TAIL) !== this.ticket.tail || this.hasMail();
    this.idler = new Idler(id, this.window, this.desk, hasNews, now);
    this.mailSpinner = new Spinner(() => this.hasMail(), now, SPIN_MS);
    port.on('message', (mail: OwnerMail) => this.receive(mail));
  }

  peek(): boolean {
    return !this.idler.standingBy && this.ticket.peek();
  }

  claim(now: number): boolean {
    // Written first, so that an owner who sees the claim sees this too.
    this.deskDoubles[CLAIMED_AT] = now;
    return this.ticket.claim();
  }

  input(): unknown {
    return decode(this.inputs, this.ticket.offset);
  }

  linger(): boolean {
    return this.idler.linger();
  }

  spinForMail(): void {
    if (this.mailSpinner.spin()) this.poll();
  }

  sleep(wake: () => void): void {
    this.idler.sleep(wake);
  }

  awake(): void {
    this.idler.awake();
  }

  hasRoom(): boolean {
    return this.records.hasRoomForTask();
  }

  report(kind: number, startedAt: number, endedAt: number, value?: unknown, transfer?: readonly Transferable[]): void {
    const { records, window } = this;
    let mailed: PackedValue | undefined;
    let end = records.valueStart;
    if (hasValue(kind)) {
      const limit = records.valueLimit();
      end = records.valueStart;
      const encoded =
        kind === THREW
          ? encodeThrown(value, records.memory, end, limit)
          : encode(value, records.memory, end, limit, transfer);
      if (typeof encoded !== 'number') {
        this.mailValue(encoded, transfer);
        mailed = encoded;
      } else {
        end = encoded;
        if (transfer !== undefined) takeOwnership(undefined, transfer);
      }
    }
    const order = Atomics.add(window, RECORD_COUNT, 1);
    records.commit(
      kind | (mailed === undefined ? 0 : VALUE_IN_MAIL) | (this.mailSent << MAIL_COUNT_SHIFT),
      this.ticket.position,
      order,
      startedAt,
      endedAt,
      end,
    );
    if (mailed !== undefined) records.expect(mailed.size);

    // Rule 8.
    const bell = Atomics.load(window, BELL);
    if (bell === 0) return;
    if (kind !== WANTS_INPUT && kind !== YIELDED && distance(window[HEAD]!, window[TAIL]!) >= bell) return;
    if (Atomics.exchange(window, BELL, 0) !== 0) Atomics.notify(window, BELL);
  }

  keepAlive(keeps: boolean): void {
    if (keeps) this.port.ref();
    else this.port.unref();
  }

  poll(): void {
    while (this.hasMail()) this.receive(receiveMessageOnPort(this.port)!.message);
  }

  send(mail: ThreadMail, transfer?: readonly Transferable[]): void {
    this.port.postMessage(mail, transfer as Movable[] | undefined);
    this.mailSent = (this.mailSent + 1) | 0;
  }

  private mailValue(value: PackedValue, transfer: readonly Transferable[] = []): void {
    sendOwned(value, transfer, () => this.valuePort.postMessage(value, value.transfer as Movable[] | undefined));
  }

  /** The event loop may deliver a message before the owner has counted it, so the difference can be negative. */
  private hasMail(): boolean {
    return ((Atomics.load(this.desk, MAIL_COUNT) - this.mailReceived) | 0) > 0;
  }

  private receive(mail: OwnerMail): void {
    this.mailReceived = (this.mailReceived + 1) | 0;
    this.listener(mail);
  }
}
