import { type MessagePort, postMessage, takeMessage } from '../ports.js';

// The words that the two ends share. Each of the first three is a pair, one for the messages of each sender.
const SENT = 0;
const TAKEN = 2;
const HAS_RUNG = 4;
export const PERMITS = 6;
export const IS_TERMINATED = 7;
export const WORD_COUNT = 8;

export interface MailboxEnd {
  readonly side: 0 | 1;
  readonly words: Int32Array;
  readonly messages: MessagePort;
  readonly bell: MessagePort;
}

/**
 * One end of a channel whose messages can also be taken without the event loop. On Deno a port with a listener reads ahead,
 * and `receiveMessageOnPort` then misses a message. So the listener is on a second port, which only says that there are some.
 */
export class Mailbox {
  private readonly end: MailboxEnd;
  private readonly listener: (message: unknown) => void;
  private readonly other: number;

  constructor(end: MailboxEnd, listener: (message: unknown) => void) {
    this.end = end;
    this.listener = listener;
    this.other = 1 - end.side;
    end.bell.on('message', () => {
      Atomics.store(end.words, HAS_RUNG + this.other, 0);
      this.poll();
    });
  }

  send(message: unknown, transfer: readonly unknown[] | undefined): void {
    const { side, words, messages, bell } = this.end;
    // Deno looks for ports in each message that it receives, through every byte of its typed arrays, but not inside a Map.
    const mayHoldPort = transfer?.some((item) => !(item instanceof ArrayBuffer));
    postMessage(messages, mayHoldPort ? message : new Map([[0, message]]), transfer);
    Atomics.add(words, SENT + side, 1);
    Atomics.notify(words, SENT + side);
    if (Atomics.exchange(words, HAS_RUNG + side, 1) === 0) bell.postMessage(0);
  }

  /** Delivers the messages that have been sent so far. */
  poll(): void {
    const { words, messages } = this.end;
    const taken = TAKEN + this.other;
    for (const sent = Atomics.load(words, SENT + this.other); ((sent - words[taken]!) | 0) > 0; ) {
      Atomics.add(words, taken, 1);
      const message = takeMessage(messages);
      // There is none once the port is closed, to which a terminated thread may still send.
      if (message !== undefined) this.listener(message instanceof Map ? message.get(0) : message);
    }
  }

  /** Blocks until there is a message, or for `ms`. */
  wait(ms: number): void {
    const { words } = this.end;
    Atomics.wait(words, SENT + this.other, words[TAKEN + this.other]!, ms);
    this.poll();
  }

  /** Whether the other end has taken every message that this one has sent. */
  get isAllTaken(): boolean {
    const { side, words } = this.end;
    return Atomics.load(words, TAKEN + side) === words[SENT + side];
  }
}
