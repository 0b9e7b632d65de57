import type { Worker } from 'node:worker_threads';
import type { Thread, ThreadRequest } from '../../api/thread-factory.js';
import { MessageChannel, type Transferable } from '../ports.js';
import { IS_TERMINATED, Mailbox, type MailboxEnd, PERMITS, WORD_COUNT } from './mailbox.js';

/** `thread-side.ts`, as one expression. Put in by the build: see `tsup.config.ts`. */
declare const DENO_SOURCE: string;

interface DenoLine {
  /** For the thread's first message: a script, and what to call it with to get its part of the `OwnerConnection`. */
  readonly start: { source: string; parameters: [MailboxEnd, boolean] };
  readonly transfer: Transferable[];
  readonly thread: Thread;
}

/**
 * Deno reports a terminated worker's exit at once, though one that is busy runs on. Through shared memory such a thread
 * could claim tasks that nobody then waits for, so it is sent its tasks, as a child process is. Call this before listening
 * for the worker's exit, so that its last messages come first.
 */
export function connectOnDeno(worker: Worker, request: ThreadRequest, capturesOutput: boolean): DenoLine {
  const [messages, bell] = [new MessageChannel(), new MessageChannel()];
  const words = new Int32Array(new SharedArrayBuffer(4 * WORD_COUNT));
  const mailbox = new Mailbox({ side: 0, words, messages: messages.port1, bell: bell.port1 }, (message) =>
    Array.isArray(message) ? request.onOutput(Buffer.from(message[0]), message[1]) : request.onMessage(message),
  );
  const threadEnd: MailboxEnd = { side: 1, words, messages: messages.port2, bell: bell.port2 };
  bell.port1.unref();
  worker.on('exit', () => {
    mailbox.poll();
    bell.port1.close();
    messages.port1.close();
  });
  return {
    start: { source: DENO_SOURCE, parameters: [threadEnd, capturesOutput] },
    transfer: [threadEnd.messages, threadEnd.bell],
    thread: {
      sharesMemory: false,
      send: (message, transfer) => mailbox.send(message, transfer),
      permits: {
        grant(count) {
          Atomics.add(words, PERMITS, count);
          return true;
        },
        revoke: () => Atomics.exchange(words, PERMITS, 0),
      },
      terminate() {
        Atomics.store(words, IS_TERMINATED, 1);
        void worker.terminate();
      },
    },
  };
}
