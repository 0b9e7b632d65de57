import { BacklogStoreError } from '@threadwright/durable';
import type { Settings } from './options.js';

export function redisError({ queue }: Settings, error: NodeJS.ErrnoException): BacklogStoreError {
  // ioredis attaches the command that failed, whose arguments can be the password or a task's input.
  delete (error as { command?: unknown }).command;
  // A refusal on both IPv4 and IPv6 has a code and no message.
  const reason = error.message || error.code;
  return new BacklogStoreError(`Redis failed for the backlog "${queue}": ${reason}`, { cause: error });
}
