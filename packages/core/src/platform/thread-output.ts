import type { Writable } from 'node:stream';
import { MOST_UNWRITTEN_OUTPUT, OUTPUT_BACKED_UP, OUTPUT_COUNT } from '../transport/layout.js';
import type { OutputMessage } from '../transport/protocol.js';
import { clearInterval, nextTick, setInterval } from './timers.js';

/** An owner that has printed nothing for this long may be blocked on this very task, so the thread goes on. */
const STALLED_OWNER_MS = 250;
const DRAIN_CHECK_MS = 2;
const MOST_BYTES_AHEAD = 4 * 1024 * 1024;

/** The parts of a stream that Node itself uses on the main thread's stdout. */
type Stdio = Writable & { _undestroy(): void; _writableState: { highWaterMark: number } };

/** Stdout and stderr outlive each task, so one that ends or destroys them, as `pipeline` does, must not silence the next. */
export function keepOutputOpen(): void {
  for (const stream of [process.stdout, process.stderr] as Writable[] as Stdio[]) {
    stream.on('close', () => stream._undestroy());
    stream.end = (...args: unknown[]) => {
      if (typeof args.at(-1) === 'function') stream.once('finish', args.pop() as () => void);
      if (args[0] !== undefined && args[0] !== null) Reflect.apply(stream.write, stream, args);
      nextTick(() => {
        stream.emit('finish');
        stream.emit('close');
      });
      return stream;
    };
  }
}

/** Makes `write` ask for a pause while the owner or its reader is slow. The stream's own way would hold writes back here. */
function passOnBackpressure(stream: Stdio, isBackedUp: () => boolean): void {
  const { write } = stream;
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
export function forwardOutput(send: (message: OutputMessage) => void, memory: Int32Array): void {
  let sent = 0;
  let stalledAt: number | undefined;
  /** Sent since the owner was last seen to have caught up. */
  let bytesAhead = 0;
  const isBackedUp = (): boolean => {
    if (Atomics.load(memory, OUTPUT_COUNT) === sent) bytesAhead = 0;
    return bytesAhead > MOST_BYTES_AHEAD || Atomics.load(memory, OUTPUT_BACKED_UP) === 1;
  };
  const waitForOwner = (): void => {
    for (;;) {
      const written = Atomics.load(memory, OUTPUT_COUNT);
      if (((sent - written) | 0) < MOST_UNWRITTEN_OUTPUT || written === stalledAt) return;
      if (Atomics.wait(memory, OUTPUT_COUNT, written, STALLED_OWNER_MS) === 'timed-out') stalledAt = written;
    }
  };
  for (const stream of ['stdout', 'stderr'] as const) {
    const stdio = process[stream] as Writable as Stdio;
    passOnBackpressure(stdio, isBackedUp);
    stdio._writev = (chunks, done) => {
      for (const { chunk, encoding } of chunks) {
        waitForOwner();
        sent = (sent + 1) | 0;
        bytesAhead += chunk.length;
        // A message would carry the whole pool behind a small Buffer.
        send({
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
