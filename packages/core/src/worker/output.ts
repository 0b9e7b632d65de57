import type { Writable } from 'node:stream';
import { clearInterval, setInterval } from 'node:timers';
import { MOST_UNWRITTEN_OUTPUT, OUTPUT_BACKED_UP, OUTPUT_COUNT } from '../channel/layout.js';
import type { Link } from './link.js';

/** An owner that has printed nothing for this long may be blocked on this very task, so the thread goes on. */
const STALLED_OWNER_MS = 250;
const DRAIN_CHECK_MS = 2;

/** The parts of a stream that Node itself uses on the main thread's stdout. */
type Stdio = Writable & { _undestroy(): void; _writableState: { highWaterMark: number } };

/** As on the main thread, a `pipeline` that ends or destroys the stream leaves it usable. */
function keepOpen(stream: Stdio): void {
  stream._final = (done) => done();
  stream.on('close', () => stream._undestroy());
}

/** Makes `write` ask for a pause while the owner's reader is slow. The stream's own way would hold writes back here. */
function passOnBackpressure(stream: Stdio, desk: Int32Array): void {
  const { write } = stream;
  const isBackedUp = (): boolean => Atomics.load(desk, OUTPUT_BACKED_UP) === 1;
  let check: NodeJS.Timeout | undefined;
  stream._writableState.highWaterMark = 2 ** 30;
  stream.write = (...args: unknown[]) => {
    Reflect.apply(write, stream, args);
    if (!isBackedUp()) return true;
    check ??= setInterval(() => {
      if (isBackedUp()) return;
      clearInterval(check);
      check = undefined;
      stream.emit('drain');
    }, DRAIN_CHECK_MS);
    return false;
  };
}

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
    const stdio = process[stream] as Writable as Stdio;
    keepOpen(stdio);
    passOnBackpressure(stdio, desk);
    stdio._writev = (chunks, done) => {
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
