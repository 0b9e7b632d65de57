import { readSync } from 'node:fs';
import type { Socket } from 'node:net';

/** More than a pipe holds, so that one read empties it. */
const scratch = Buffer.allocUnsafeSlow(1024 * 1024);
const NOTHING = Buffer.alloc(0);

/**
 * Reads what a pipe holds, without the event loop. Gives no bytes if there are none yet, and undefined if none can come
 * this way: the pipe has ended, or has no descriptor, as on Windows.
 */
export function readNow(pipe: Socket | null | undefined): Buffer | undefined {
  // Node has no documented way to a pipe's descriptor.
  const fd = (pipe as { _handle?: { fd?: number } } | null | undefined)?._handle?.fd ?? -1;
  if (fd < 0) return undefined;
  try {
    const length = readSync(fd, scratch);
    return length === 0 ? undefined : Buffer.from(scratch.subarray(0, length));
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'EAGAIN' ? NOTHING : undefined;
  }
}
