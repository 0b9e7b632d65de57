import { MOST_UNWRITTEN_OUTPUT, OUTPUT_COUNT } from '../channel/layout.js';
import type { Link } from './link.js';

/** An owner that has printed nothing for this long may be blocked on this very task, so the thread goes on. */
const STALLED_OWNER_MS = 250;

/**
 * Sends what the thread prints to the owner at once. Node holds each write back until the owner has acknowledged the
 * last, which loses output when the thread is killed or the process exits.
 */
export function forwardOutput(link: Link, desk: Int32Array): void {
  let sent = 0;
  let stalledAt: number | undefined;
  const waitForOwner = (): void => {
    for (;;) {
      const written = Atomics.load(desk, OUTPUT_COUNT);
      if (((sent - written) | 0) < MOST_UNWRITTEN_OUTPUT || written === stalledAt) return;
      if (Atomics.wait(desk, OUTPUT_COUNT, written, STALLED_OWNER_MS) === 'timed-out') stalledAt = written;
    }
  };
  for (const stream of ['stdout', 'stderr'] as const) {
    process[stream]._writev = (chunks, done) => {
      for (const { chunk, encoding } of chunks) {
        waitForOwner();
        sent = (sent + 1) | 0;
        // A message would carry the whole pool behind a small Buffer.
        link.send({
          type: 'output',
          stream,
          chunk: typeof chunk === 'string' ? chunk : new Uint8Array(chunk),
          encoding,
        });
      }
      done();
    };
  }
}
