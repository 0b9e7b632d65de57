import { AsyncResource } from 'node:async_hooks';
import type { Transferable } from 'node:worker_threads';
import type { Future } from '@threadwright/core';
import { AbortError } from './errors.js';
import { type AnySignal, type FilledOptions, own, type RunOptions, toPath } from './options.js';
import { type PiscinaTask, queueOptionsSymbol } from './queues.js';
import { isMoved, transferListOf, valueSymbol } from './transferable.js';

export interface Request {
  readonly filename: string;
  readonly name: string;
  readonly transferList: readonly Transferable[] | undefined;
  readonly signal: AnySignal | undefined;
}

/** Checks the options of `run`, and adds the pool's. */
export function requestOf(options: RunOptions, pool: FilledOptions): Request {
  if (typeof options !== 'object' || options === null) throw new TypeError('options must be an object');
  const transferList = own(options, 'transferList');
  const filename = own(options, 'filename') ?? pool.filename;
  const name = own(options, 'name') ?? pool.name;
  const signal = own(options, 'signal') ?? undefined;
  if (transferList !== undefined && !Array.isArray(transferList))
    throw new TypeError('transferList argument must be an Array');
  if (filename !== null && typeof filename !== 'string') throw new TypeError('filename argument must be a string');
  if (typeof name !== 'string') throw new TypeError('name argument must be a string');
  if (signal !== undefined && typeof signal !== 'object') throw new TypeError('signal argument must be an object');
  if (filename === null) throw new Error('filename must be provided to run() or in options object');
  return { filename: filename === pool.filename ? filename : toPath(filename), name, transferList, signal };
}

export const isAborted = (signal: AnySignal): boolean => Boolean(Object(signal).aborted);
export const abortErrorOf = (signal: AnySignal): Error => new AbortError(Object(signal).reason);

let lastId = -1;

/** One call of `run`. A custom queue and a load balancer are given this object. */
export class Task extends AsyncResource implements PiscinaTask {
  declare readonly taskId: number;
  declare readonly filename: string;
  declare readonly name: string;
  declare readonly isAbortable: boolean;
  /** The input, until the executor has copied it. Custom queues read it under this name. */
  declare task: unknown;
  declare transferList: readonly Transferable[] | undefined;
  /** 0 in a pool that has no use for it. */
  declare created: number;
  /** Set once the executor has the task. */
  declare future: Future<unknown> | undefined;
  /** The slot of the thread that a `Balancer` chose, or 0. */
  declare slot: number;
  declare isSettled: boolean;
  declare readonly resolve: (result: unknown) => void;
  declare readonly reject: (error: unknown) => void;
  declare stopListening: (() => void) | undefined;

  constructor(
    input: unknown,
    { filename, name, transferList, signal }: Request,
    triggerAsyncId: number,
    resolve: Task['resolve'],
    reject: Task['reject'],
  ) {
    super('Piscina.Task', { requireManualDestroy: true, triggerAsyncId });
    const moves = isMoved(input);
    this.taskId = ++lastId;
    this.filename = filename;
    this.name = name;
    this.isAbortable = signal !== undefined;
    this.transferList = moves ? [...(transferList ?? []), ...transferListOf(input)] : transferList;
    this.task = moves ? input[valueSymbol] : input;
    this.created = 0;
    this.future = undefined;
    this.slot = 0;
    this.isSettled = false;
    this.resolve = resolve;
    this.reject = reject;
    this.stopListening = undefined;
  }

  get [queueOptionsSymbol](): object | null {
    return Object(this.task)[queueOptionsSymbol] ?? null;
  }

  listen(signal: AnySignal, onAbort: () => void): void {
    // Bound, since V8 would put an assigned function literal in the old generation, where it would hold the task.
    if ('addEventListener' in signal) {
      signal.addEventListener('abort', onAbort, { once: true });
      this.stopListening = signal.removeEventListener.bind(signal, 'abort', onAbort);
    } else {
      signal.once('abort', onAbort);
      this.stopListening = signal.off.bind(signal, 'abort', onAbort);
    }
  }

  settle(succeeded: boolean, value: unknown): void {
    this.isSettled = true;
    this.stopListening?.();
    this.runInAsyncScope(succeeded ? this.resolve : this.reject, undefined, value);
    this.emitDestroy();
  }
}
