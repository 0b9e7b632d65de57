import { readSync } from 'node:fs';
import type { OwnerConnection } from '@threadwright/core';
import type { ChildSetup } from '../setup.js';
import { PERMITS, TO_OWNER } from '../wire/format.js';
import { MessageWriter } from '../wire/message-writer.js';
import { applySetup } from './apply-setup.js';
import { Inbox } from './inbox.js';
import { dieWithOwner, watchLifeline } from './lifeline.js';
import { writeOutputAtOnce } from './output.js';
import { writeFully } from './write-fully.js';

/** The entry of the script that every child evaluates. `live` is the pool's own script. */
export function main(live: (connection: OwnerConnection) => void, setup: ChildSetup): void {
  // A service manager signals every process of a service. The owner decides when this one stops.
  for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => {});
  applySetup(setup);
  watchLifeline();
  writeOutputAtOnce();
  const writer = new MessageWriter();
  const permit = Buffer.alloc(1);
  let inbox: Inbox | undefined;
  live({
    send(message) {
      const chunks = writer.encode(message);
      try {
        for (const chunk of chunks) writeFully(TO_OWNER, chunk);
      } catch {
        // Nobody is left to tell.
        dieWithOwner();
      }
    },
    listen(listener) {
      inbox = new Inbox(listener);
    },
    keepAlive: (keeps) => void (keeps ? inbox?.socket.ref() : inbox?.socket.unref()),
    // Reading a pipe on Windows would block, beside the event loop's own read.
    poll: process.platform === 'win32' ? undefined : () => inbox?.poll(),
    wait: process.platform === 'win32' ? undefined : () => inbox?.wait(),
    takePermit: () => readSync(PERMITS, permit, 0, 1, null) === 1,
    exit: process.exit.bind(process),
  });
}
