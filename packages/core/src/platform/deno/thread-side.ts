import type { OwnerConnection } from '../../api/thread-factory.js';
import { IS_TERMINATED, Mailbox, type MailboxEnd, PERMITS } from './mailbox.js';

/** Bounds the memory of a task that reports progress faster than its owner reads. */
const MOST_UNREAD_MESSAGES = 4096;
/** The caller of `wait` has a deadline of its own to look at. */
const LONGEST_WAIT_MS = 20;

/** The entry of the script that connects a worker thread on Deno. */
export function main(end: MailboxEnd, redirectsConsole: boolean): Omit<OwnerConnection, 'exit'> {
  const { words, bell } = end;
  let mailbox: Mailbox;
  // Deno's own console writes past `process.stdout`.
  if (redirectsConsole)
    Object.assign(console, new (process.getBuiltinModule('node:console').Console)(process.stdout, process.stderr));
  return {
    send(message, transfer) {
      mailbox.waitForRoom(MOST_UNREAD_MESSAGES);
      mailbox.send(message, transfer);
    },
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
