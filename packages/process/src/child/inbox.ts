import { readSync } from 'node:fs';
import { Socket, type SocketConstructorOpts } from 'node:net';
import { performance } from 'node:perf_hooks';
import { FROM_OWNER } from '../wire/format.js';
import { MessageReader } from '../wire/message-reader.js';
import { dieWithOwner, exitWithOwner } from './lifeline.js';
import { nap } from './write-fully.js';

const CHUNK_BYTES = 256 * 1024;
/** A look at an empty pipe costs a system call and an exception, and a task may ask in its innermost loop. */
const POLL_INTERVAL_MS = 1;
/** The caller of `wait` has a deadline of its own to look at. */
const LONGEST_WAIT_MS = 20;

/** The owner's messages, brought by the event loop or fetched by `poll`. */
export class Inbox {
  readonly socket: Socket;
  private readonly reader = new MessageReader();
  private readonly chunk = Buffer.allocUnsafeSlow(CHUNK_BYTES);
  private readonly listener: (message: unknown) => void;
  private nextPollAt = 0;
  private delivering = false;

  constructor(listener: (message: unknown) => void) {
    this.listener = listener;
    // With `onread` the socket holds nothing back, so `poll` cannot overtake it. It also makes the pipe non-blocking.
    const onread = { buffer: this.chunk, callback: (length: number) => this.deliver(length) };
    this.socket = new Socket({ fd: FROM_OWNER, writable: false, onread } as SocketConstructorOpts)
      .on('error', dieWithOwner)
      .on('end', exitWithOwner)
      .resume();
  }

  poll(): void {
    if (this.delivering || performance.now() < this.nextPollAt) return;
    for (let length = this.readNow(); length > 0; length = this.readNow()) this.deliver(length);
    this.nextPollAt = performance.now() + POLL_INTERVAL_MS;
  }

  /** Node cannot block on a pipe that its event loop reads, so this looks again and again, ever more slowly. */
  wait(): void {
    const startedAt = performance.now();
    for (let waitedMs = 0; waitedMs < LONGEST_WAIT_MS; waitedMs = performance.now() - startedAt) {
      const length = this.readNow();
      if (length > 0) {
        this.deliver(length);
        return;
      }
      nap(Math.min(1, waitedMs / 4));
    }
  }

  private readNow(): number {
    // The owner is exiting. The descriptor is closed, or by now another file's.
    if (this.socket.destroyed) return 0;
    try {
      return readSync(FROM_OWNER, this.chunk, 0, CHUNK_BYTES, null);
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code === 'EAGAIN') return 0;
      throw error;
    }
  }

  private deliver(length: number): void {
    this.delivering = true;
    try {
      for (const message of this.reader.read(this.chunk, length)) this.listener(message);
    } finally {
      this.delivering = false;
    }
    this.nextPollAt = performance.now() + POLL_INTERVAL_MS;
  }
}
