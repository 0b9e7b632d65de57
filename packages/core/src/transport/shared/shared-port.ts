import { inNeutralContext } from '../../platform/async-context.js';
import { MessageChannel, type MessagePort, postMessage, takeMessage } from '../../platform/ports.js';
import type { PackedValue, Transferable } from '../../values/index.js';
import {
  MESSAGE_COUNT,
  MESSAGE_COUNT_SHIFT,
  RECORDS,
  REPLIES,
  SLEEP_STATE,
  STANDING_BY,
  THREAD_BYTES,
  THREAD_HEADER_BYTES,
  VALUE_KIB_TAKEN,
  YIELDING,
} from '../layout.js';
import type { OwnerMessage, SharedParts, ThreadMessage } from '../protocol.js';
import { emptyRing } from './record-reader.js';
import { giveBackMemory, takeMemory } from './reuse.js';

/** The memory and the ports that the owner shares with one thread. Node keeps it alive, so it must not hold the pool. */
export class SharedPort {
  readonly words = new Int32Array(takeMemory(THREAD_BYTES));
  /** What the thread is to be sent at its start. */
  readonly threadEnd: Omit<SharedParts, 'window'>;
  private readonly port: MessagePort;
  private readonly valuePort: MessagePort;
  private readonly listener: (message: ThreadMessage) => void;
  private sentCount = 0;
  private receivedCount = 0;

  constructor(listener: (message: ThreadMessage) => void) {
    const [messages, values] = inNeutralContext(() => [new MessageChannel(), new MessageChannel()] as const);
    emptyRing(this.words, RECORDS);
    emptyRing(this.words, REPLIES);
    this.listener = listener;
    this.port = messages.port1;
    this.valuePort = values.port1;
    this.threadEnd = { memory: this.words.buffer, port: messages.port2, valuePort: values.port2 };
    this.port.on('message', (message: ThreadMessage) => this.receive(message)).unref();
  }

  send(message: OwnerMessage, transfer?: readonly Transferable[]): void {
    postMessage(this.port, message, transfer);
    this.sentCount = (this.sentCount + 1) | 0;
    // Rule 6: counted after it is posted, so that a thread that sees the count finds the message.
    Atomics.store(this.words, MESSAGE_COUNT, this.sentCount);
    // The message itself wakes a thread whose event loop is running.
    if (Atomics.load(this.words, SLEEP_STATE) >= STANDING_BY) this.wake();
  }

  wake(): void {
    const { words } = this;
    if (Atomics.load(words, SLEEP_STATE) <= YIELDING) return;
    // Only the thread can say that it is `AWAKE`, since a timer of the user's may come first.
    Atomics.store(words, SLEEP_STATE, YIELDING);
    Atomics.notify(words, SLEEP_STATE);
  }

  /** The value of the record that is being read. */
  takeValue(): PackedValue {
    const value = takeMessage<PackedValue>(this.valuePort)!;
    Atomics.add(this.words, VALUE_KIB_TAKEN, Math.ceil(value.size / 1024));
    return value;
  }

  /** Delivers the messages that were posted before a record: output shows before the result, and `ready` before both. */
  catchUp(recordKind: number): void {
    while ((recordKind - (this.receivedCount << MESSAGE_COUNT_SHIFT)) >> MESSAGE_COUNT_SHIFT > 0 && this.receiveOne());
  }

  /** Delivers the oldest message that the event loop has not yet, or drops it if it is not `wanted`. False if there is none. */
  receiveOne(wanted?: ThreadMessage['type']): boolean {
    const message = takeMessage<ThreadMessage>(this.port);
    if (message !== undefined && (wanted === undefined || message.type === wanted)) this.receive(message);
    return message !== undefined;
  }

  /** Call this once the thread is gone, and all that it wrote has been read. */
  close(): void {
    this.port.close();
    this.valuePort.close();
    giveBackMemory(this.words.buffer, THREAD_HEADER_BYTES);
  }

  private receive(message: ThreadMessage): void {
    this.receivedCount = (this.receivedCount + 1) | 0;
    this.listener(message);
  }
}
