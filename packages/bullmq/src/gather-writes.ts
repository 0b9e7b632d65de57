import type { Writable } from 'node:stream';

/** Enough to share a system call, and few enough that Redis works on these while the next are made. */
const COMMANDS_PER_WRITE = 8;

/** Sends a turn's commands in groups. ioredis's pipelines do the same, but cost more than they save here. */
export function gatherWrites(stream: Writable): void {
  const write = stream.write.bind(stream) as (...args: unknown[]) => boolean;
  let gathered = 0;
  stream.write = (...args: unknown[]) => {
    if (stream.writableCorked === 0) {
      gathered = 0;
      stream.cork();
      setImmediate(() => stream.uncork());
    }
    const hasRoom = write(...args);
    if (++gathered % COMMANDS_PER_WRITE === 0) {
      stream.uncork();
      stream.cork();
    }
    return hasRoom;
  };
}
