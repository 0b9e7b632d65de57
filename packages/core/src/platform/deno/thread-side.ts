import type { OwnerConnection } from '../../api/thread-factory.js';
import type { RecordMessage } from '../../transport/protocol.js';
import { nap } from '../../worker/nap.js';
import { IS_TERMINATED, Mailbox, type MailboxEnd, PERMITS } from './mailbox.js';

/** Bounds the memory of a task that reports progress, or prints, faster than its owner reads. */
const MOST_UNREAD_BYTES = 4 * 1024 * 1024;
const BYTES_OF_ANY_MESSAGE = 1024;
/** The caller of `wait` has a deadline of its own to look at. */
const LONGEST_WAIT_MS = 20;

/** Sends what is printed as an array, which no message of the pool's is, so that it arrives before the task's result. */
function forwardOutput(send: OwnerConnection['send']): void {
  for (const stream of ['stdout', 'stderr'] as const)
    process[stream]._write = (chunk, encoding, done) => {
      send([new Uint8Array(Buffer.from(chunk, encoding)), stream]);
      done();
    };
  // Deno's own console writes past those streams.
  Object.assign(console, new (process.getBuiltinModule('node:console').Console)(process.stdout, process.stderr));
}

/** The entry of the script that connects a worker thread on Deno. */
export function main(end: MailboxEnd, capturesOutput: boolean): Omit<OwnerConnection, 'exit'> {
  const { words, bell } = end;
  let mailbox: Mailbox;
  /** Sent since the owner was last seen to have read everything. */
  let bytesAhead = 0;
  const send: OwnerConnection['send'] = (message, transfer) => {
    if (mailbox.isAllTaken) bytesAhead = 0;
    const bytes = Array.isArray(message) ? message[0].length : ((message as Partial<RecordMessage>).value?.size ?? 0);
    bytesAhead += BYTES_OF_ANY_MESSAGE + bytes;
    mailbox.send(message, transfer);
    while (bytesAhead > MOST_UNREAD_BYTES && !mailbox.isAllTaken) nap(1);
  };
  if (capturesOutput) forwardOutput(send);
  return {
    send,
    listen(listener) {
      mailbox = new Mailbox(end, listener);
    },
    keepAlive: (keeps) => (keeps ? bell.ref() : bell.unref()),
    poll: () => mailbox.poll(),
    wait: () => mailbox.wait(LONGEST_WAIT_MS),
    takePermit() {
      if (Atomics.load(words, IS_TERMINATED) === 1) return false;
      for (let count = Atomics.load(words, PERMITS); count > 0; count = Atomics.load(words, PERMITS))
        if (Atomics.compareExchange(words, PERMITS, count, count - 1) === count) return true;
      return false;
    },
  };
}
