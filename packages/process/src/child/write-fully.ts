import { writeSync } from 'node:fs';

const RETRY_MS = 1;
const neverNotified = new Int32Array(new SharedArrayBuffer(4));

export function nap(ms: number): void {
  Atomics.wait(neverNotified, 0, 0, ms);
}

/** Returns once the system has all of the bytes, so that no crash or kill can lose them. */
export function writeFully(fd: number, bytes: Uint8Array): void {
  for (let written = 0; written < bytes.length; ) {
    try {
      written += writeSync(fd, bytes, written, bytes.length - written);
    } catch (error) {
      // Any process that shares a pipe can make it non-blocking for all.
      if ((error as NodeJS.ErrnoException).code !== 'EAGAIN') throw error;
      nap(RETRY_MS);
    }
  }
}
