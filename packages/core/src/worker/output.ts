import type { Link } from './link.js';

/**
 * Sends what the thread prints to the owner at once. Node holds each write back until the owner has acknowledged the
 * last, which loses output when the thread is killed or the process exits.
 */
export function forwardOutput(link: Link): void {
  for (const stream of ['stdout', 'stderr'] as const) {
    process[stream]._writev = (chunks, done) => {
      for (const { chunk, encoding } of chunks) {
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
