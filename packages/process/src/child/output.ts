import { Socket } from 'node:net';
import { writeFully } from './write-fully.js';

/** Node queues what a full pipe will not take, and loses it if the process is killed. Files and terminals are safe. */
export function writeOutputAtOnce(): void {
  for (const stream of [process.stdout, process.stderr]) {
    if (stream.isTTY || !(stream instanceof Socket)) continue;
    Object.assign(stream, { _writev: null });
    stream._write = (chunk: string | Uint8Array, encoding, done) => {
      let failure: Error | undefined;
      try {
        writeFully(stream.fd, typeof chunk === 'string' ? Buffer.from(chunk, encoding) : chunk);
      } catch (error) {
        // What to do when the reader has gone is the owner's choice, as it is with threads.
        if ((error as NodeJS.ErrnoException).code !== 'EPIPE') failure = error as Error;
      }
      done(failure);
    };
  }
}
