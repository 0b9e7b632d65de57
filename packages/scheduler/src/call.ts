import { isArrayBuffer } from 'node:util/types';
import {
  type Closure,
  checkOption,
  checkTaskOptions,
  type OptionRule,
  packValue,
  type TaskOptions,
  takeOwnership,
  unpackValue,
} from '@threadwright/core';

/** What each run of a scheduled task submits to the pool. */
export interface Call {
  readonly task: string | Closure<unknown>;
  /** The scheduler's own copy, which the pool copies again for each run. */
  readonly input: unknown;
  /** The task options that go to the pool as they are. */
  readonly options: TaskOptions | undefined;
  readonly signal: AbortSignal | undefined;
}

const ONLY_BUFFERS: OptionRule = [
  'a list of ArrayBuffers for a periodic task, since anything else could go to one run only',
  (list) => (list as unknown[]).every(isArrayBuffer),
];

export function nameOf({ task }: Pick<Call, 'task'>): string {
  return typeof task === 'string' ? task : task.name || 'anonymous';
}

/** Checks the task options, and copies the input. Call it last, since it detaches `transfer`. */
export function makeCall(task: Call['task'], input: unknown, given: TaskOptions, periodic: boolean): Call {
  checkTaskOptions(given, { hasThreads: typeof task === 'string' });
  const { signal, transfer, ...rest } = given;
  const options = Object.keys(rest).length === 0 ? undefined : rest;
  if (typeof task === 'function') return { task, input: undefined, options, signal };
  if (transfer === undefined || signal?.aborted) return { task, input: copyOf(input), options, signal };

  if (periodic) checkOption('transfer', transfer, ONLY_BUFFERS);
  const packed = packValue(input, transfer);
  takeOwnership(packed, transfer);
  // The pool gets copies of the buffers, so that the input is still whole for the next run, or for `shutdownNow`.
  const moving = packed.transfer?.filter((item) => !isArrayBuffer(item)) ?? [];
  return {
    task,
    input: unpackValue(packed),
    options: moving.length === 0 ? options : { ...rest, transfer: moving },
    signal,
  };
}

function copyOf(input: unknown): unknown {
  const isImmutable = input === null || !['object', 'function', 'symbol'].includes(typeof input);
  return isImmutable ? input : unpackValue(packValue(input));
}
