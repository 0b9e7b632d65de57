import {
  MessageChannel,
  type MessagePort,
  type Transferable as Movable,
  receiveMessageOnPort,
} from 'node:worker_threads';
import type { Thread, ThreadExit, ThreadFactory } from '../api/thread-factory.js';
import {
  AWAKE,
  DESK_BYTES,
  DOZING,
  MAIL_COUNT,
  MAIL_COUNT_SHIFT,
  MOST_UNWRITTEN_OUTPUT,
  OUTPUT_BACKED_UP,
  OUTPUT_COUNT,
  SLEEP_STATE,
} from '../channel/layout.js';
import type { OwnerMail, StartMail, ThreadMail } from '../channel/mail.js';
import { RecordReader } from '../channel/record-reader.js';
import { neutralScope, systemClock } from '../platform/clock.js';
import { queueMicrotask } from '../platform/timers.js';
import { type PackedValue, packThrown, type Transferable } from '../values/index.js';
import { threadSource } from './source.js';

export interface ConnectionListener {
  readonly id: number;
  receive(mail: Exclude<ThreadMail, { type: 'output' }>): void;
  exited(exit: ThreadExit): void;
  beforeExit(): void;
}

const BACKED_UP_BYTES = 1024 * 1024;

const open = new Set<Connection>();

function beforeExit(): void {
  for (const connection of open) connection.listener.deref()?.beforeExit();
}

function flushOutput(): void {
  for (const connection of open) connection.drain(true);
}

/**
 * The owner's line to one thread. Node keeps it alive for as long as the thread lives, so it holds its listener, and
 * with it the pool, only weakly.
 */
export class Connection {
  readonly thread: Thread;
  /** Both are there if the thread shares memory. */
  readonly desk: Int32Array<SharedArrayBuffer> | undefined = undefined;
  readonly records: RecordReader | undefined = undefined;
  readonly listener: WeakRef<ConnectionListener>;
  private readonly siblings: Set<Connection>;
  private port: MessagePort | undefined = undefined;
  private valuePort: MessagePort | undefined = undefined;
  private mailCount = 0;
  private mailReceived = 0;

  /** Throws what the factory throws. The connection is in `siblings` until the thread exits. */
  constructor(factory: ThreadFactory, name: string, listener: WeakRef<ConnectionListener>, siblings: Set<Connection>) {
    this.listener = listener;
    this.siblings = siblings;
    this.thread = neutralScope.runInAsyncScope(() =>
      factory.newThread({
        name,
        slot: listener.deref()!.id,
        source: threadSource,
        onOutput: (chunk, stream) => {
          try {
            if (factory.onOutput === undefined) process[stream].write(chunk);
            else factory.onOutput(chunk, { stream, threadName: name });
          } catch (error) {
            this.receive({ type: 'hookFailed', hook: 'onOutput', taskName: undefined, error: packThrown(error) });
          }
        },
        onMessage: (mail) => this.receive(mail as ThreadMail),
        // A factory may call this from inside a call of the pool's.
        onExit: (exit) => queueMicrotask(() => this.exited(exit)),
      }),
    );
    if (this.thread.sharesMemory) {
      this.desk = new Int32Array(new SharedArrayBuffer(DESK_BYTES));
      this.records = new RecordReader(this.desk.buffer);
    }
    siblings.add(this);
    if (open.add(this).size === 1) process.on('beforeExit', beforeExit).on('exit', flushOutput);
  }

  start(mail: Omit<StartMail, 'shared'>, window: SharedArrayBuffer): void {
    if (this.desk === undefined) {
      this.thread.send({ ...mail, shared: undefined });
      return;
    }
    const [mails, values] = neutralScope.runInAsyncScope(() => [new MessageChannel(), new MessageChannel()] as const);
    this.port = mails.port1;
    this.valuePort = values.port1;
    this.port.on('message', (received: ThreadMail) => this.receive(received)).unref();
    const shared = { window, desk: this.desk.buffer, port: mails.port2, valuePort: values.port2 };
    this.thread.send({ ...mail, shared }, [shared.port, shared.valuePort]);
  }

  /** The parcel of the `VALUE_IN_MAIL` record that is being read. */
  takeValue(): PackedValue {
    return receiveMessageOnPort(this.valuePort!)!.message;
  }

  send(mail: OwnerMail, transfer?: readonly Transferable[]): void {
    if (this.port === undefined) {
      this.thread.send(mail, transfer as Movable[] | undefined);
      return;
    }
    this.port.postMessage(mail, transfer as Movable[] | undefined);
    this.mailCount = (this.mailCount + 1) | 0;
    // Rule 6: counted after it is posted, so that a thread that sees the count finds the message.
    Atomics.store(this.desk!, MAIL_COUNT, this.mailCount);
    // The message wakes a thread that sleeps, but not one that dozes.
    if (Atomics.compareExchange(this.desk!, SLEEP_STATE, DOZING, AWAKE) === DOZING)
      Atomics.notify(this.desk!, SLEEP_STATE);
  }

  /** Delivers the mail that was posted before a record: output shows before the result, and `ready` before both. */
  catchUp(recordKind: number): void {
    while ((recordKind - (this.mailReceived << MAIL_COUNT_SHIFT)) >> MAIL_COUNT_SHIFT > 0 && this.receiveOne());
  }

  /** Delivers the oldest message that the event loop has not yet. False if there is none. */
  private receiveOne(outputOnly = false): boolean {
    const mail = this.port && (receiveMessageOnPort(this.port)?.message as ThreadMail | undefined);
    if (mail !== undefined && (!outputOnly || mail.type === 'output')) this.receive(mail);
    return mail !== undefined;
  }

  drain(outputOnly = false): void {
    // A thread that prints in a loop would otherwise keep the process from exiting.
    const deadline = outputOnly ? systemClock.now() + 1000 : Infinity;
    while (this.receiveOne(outputOnly) && systemClock.now() < deadline);
  }

  private receive(mail: ThreadMail): void {
    this.mailReceived = (this.mailReceived + 1) | 0;
    if (mail.type === 'output') this.print(mail);
    else this.listener.deref()?.receive(mail);
  }

  private print({ stream, chunk, encoding }: Extract<ThreadMail, { type: 'output' }>): void {
    const desk = this.desk!;
    const target = process[stream];
    target.write(chunk, encoding);
    // The callback of an empty write comes once all that is before it has gone, or has failed to.
    if (target.writableLength > BACKED_UP_BYTES && Atomics.exchange(desk, OUTPUT_BACKED_UP, 1) === 0)
      target.write('', () => Atomics.store(desk, OUTPUT_BACKED_UP, 0));
    if (Atomics.add(desk, OUTPUT_COUNT, 1) % (MOST_UNWRITTEN_OUTPUT / 2) === 0) Atomics.notify(desk, OUTPUT_COUNT);
  }

  private exited(exit: ThreadExit): void {
    if (!this.siblings.delete(this)) return;
    open.delete(this);
    if (open.size === 0) process.off('beforeExit', beforeExit).off('exit', flushOutput);
    this.drain();
    this.listener.deref()?.exited(exit);
    this.port?.close();
    this.valuePort?.close();
  }
}
