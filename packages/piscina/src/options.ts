import { availableParallelism } from 'node:os';
import { fileURLToPath } from 'node:url';
import type { ResourceLimits, Transferable, WorkerOptions } from 'node:worker_threads';
import { ArrayTaskQueue, type PiscinaTask, type TaskQueue } from './queues.js';
import type { PiscinaWorker } from './workers.js';

/** What piscina leaves untyped. Programs that compile against it would not compile against `unknown`. */
// biome-ignore lint/suspicious/noExplicitAny: see above
export type Untyped = any;

export type LoadBalancer = (task: PiscinaTask, workers: PiscinaWorker[]) => PiscinaWorker | null;

export interface Options {
  filename?: string | null;
  name?: string;
  minThreads?: number;
  maxThreads?: number;
  idleTimeout?: number;
  maxQueue?: number | 'auto';
  concurrentTasksPerWorker?: number;
  /** Has no effect. */
  atomics?: 'sync' | 'async' | 'disabled';
  resourceLimits?: ResourceLimits;
  argv?: string[];
  execArgv?: string[];
  env?: WorkerOptions['env'];
  workerData?: Untyped;
  taskQueue?: TaskQueue;
  /** Has an effect on Linux only. */
  niceIncrement?: number;
  trackUnmanagedFds?: boolean;
  closeTimeout?: number;
  recordTiming?: boolean;
  stricterFIFO?: boolean;
  loadBalancer?: LoadBalancer;
  workerHistogram?: boolean;
}

type WithoutDefault = 'resourceLimits' | 'argv' | 'execArgv' | 'env' | 'workerData' | 'loadBalancer';

export interface FilledOptions extends Pick<Options, WithoutDefault>, Required<Omit<Options, WithoutDefault>> {
  maxQueue: number;
}

export type AnySignal =
  | {
      addEventListener(name: 'abort', listener: () => void, options?: { once: boolean }): void;
      removeEventListener(name: 'abort', listener: () => void): void;
      aborted?: boolean;
      reason?: unknown;
    }
  | { once(name: 'abort', listener: () => void): void; off(name: 'abort', listener: () => void): void };

export interface RunOptions {
  transferList?: readonly Transferable[];
  filename?: string | null;
  signal?: AnySignal | null;
  name?: string | null;
}

export interface CloseOptions {
  force?: boolean;
}

/** How piscina's message goes on after the option's name, and the test. */
type Rule = readonly [complaint: string, accepts: (value: unknown) => boolean];

const from = (least: number) => (value: unknown) => typeof value === 'number' && value >= least;
const isBoolean = (value: unknown): boolean => typeof value === 'boolean';
const STRING: Rule = ['must be a string or null', (value) => value === null || typeof value === 'string'];
const FROM_0: Rule = ['must be a non-negative integer', from(0)];
const FROM_1: Rule = ['must be a positive integer', from(1)];

const RULES: { readonly [Name in keyof Options]: Rule } = {
  filename: STRING,
  name: STRING,
  minThreads: FROM_0,
  maxThreads: FROM_1,
  idleTimeout: FROM_0,
  maxQueue: [FROM_0[0], (value) => value === 'auto' || from(0)(value)],
  concurrentTasksPerWorker: FROM_1,
  atomics: [
    'should be a value of sync, sync or disabled.',
    (value) => [null, 'sync', 'async', 'disabled'].includes(value as string),
  ],
  resourceLimits: ['must be an object', (value) => typeof value === 'object' && value !== null],
  taskQueue: [
    'must be a TaskQueue object',
    (queue) =>
      'size' in Object(queue) && ['shift', 'remove', 'push'].every((name) => typeof Object(queue)[name] === 'function'),
  ],
  niceIncrement: [`${FROM_0[0]} on Unix systems`, from(process.platform === 'win32' ? -Infinity : 0)],
  trackUnmanagedFds: ['must be a boolean value', isBoolean],
  closeTimeout: FROM_0,
  loadBalancer: [
    'must be a function with at least two args',
    (value) => typeof value === 'function' && value.length > 0,
  ],
  workerHistogram: ['must be a boolean', isBoolean],
  stricterFIFO: ['must be a boolean', isBoolean],
};

export function toPath(filename: string): string {
  return filename.startsWith('file:') ? fileURLToPath(filename) : filename;
}

/** An inherited property is never an option: with a polluted prototype, it could name any file to run. */
export function own<Given extends object, Name extends keyof Given>(given: Given, name: Name): Given[Name] | undefined {
  const value = given[name];
  return value !== undefined && Object.hasOwn(given, name) ? value : undefined;
}

/** Checks the options, and adds the defaults. Like piscina, it lets through those that it does not know. */
export function fillOptions(options: Options): FilledOptions {
  const defined = Object.entries({ ...options }).filter(([, value]) => value !== undefined);
  const given: Options = Object.setPrototypeOf(Object.fromEntries(defined), null);
  for (const [name, [complaint, accepts]] of Object.entries(RULES))
    if (name in given && !accepts(given[name as keyof Options])) throw new TypeError(`options.${name} ${complaint}`);
  if ((given.minThreads ?? 0) > (given.maxThreads ?? Infinity))
    throw new RangeError('options.minThreads and options.maxThreads must not conflict');

  const cores = availableParallelism();
  const { maxThreads = Math.max(cores * 1.5, given.minThreads ?? 0), maxQueue = Infinity } = given;
  const filled: FilledOptions = {
    minThreads: Math.min(Math.max(1, Math.floor(cores / 2)), maxThreads),
    maxThreads,
    idleTimeout: 0,
    concurrentTasksPerWorker: 1,
    atomics: 'sync',
    taskQueue: new ArrayTaskQueue(),
    niceIncrement: 0,
    trackUnmanagedFds: true,
    closeTimeout: 30_000,
    recordTiming: true,
    stricterFIFO: false,
    workerHistogram: false,
    ...given,
    filename: given.filename ? toPath(given.filename) : null,
    name: given.name ?? 'default',
    maxQueue: maxQueue === 'auto' ? maxThreads ** 2 : maxQueue,
  };
  return Object.setPrototypeOf(filled, null);
}
