import { setImmediate as nextTurn } from 'node:timers/promises';
import { workerData } from 'node:worker_threads';
import type { TaskContext } from '@threadwright/core';
import type { Answer, Job } from './job.js';

/** The ledger's count of runs, which does not depend on anything that the pool reports. */
const runs = workerData as Uint8Array;

function raise(id: number): never {
  throw Object.assign(new Error(`Job ${id} failed as planned`), { id });
}

export function work({ id, behaviour, payload }: Job, context: TaskContext): Answer | Promise<Answer> {
  Atomics.add(runs, id, 1);
  const answer = { id, payload };
  switch (behaviour) {
    case 'return':
      return payload !== undefined && id % 2 === 0 ? context.transfer(answer, [payload.buffer]) : answer;
    case 'resolve':
      return nextTurn(answer);
    case 'throw':
      return raise(id);
    case 'exit':
      return process.exit(1);
    case 'throw-stray':
      return new Promise(() => setImmediate(raise, id));
    case 'reject-stray':
      return new Promise(() => void Promise.resolve(id).then(raise));
    default:
      for (;;) if (behaviour === 'listen') context.throwIfInterrupted();
  }
}
