import {
  AsyncPoolExecutor,
  type Future,
  newFixedThreadPool,
  type TaskArguments,
  type TaskContext,
  type TaskName,
  ThreadPoolExecutor,
} from '@threadwright/core';
import { ArrayQueue, PriorityQueue } from '@threadwright/queues';
import type * as typed from './tasks.js';

interface Tasks {
  render(markdown: string, context: TaskContext): string;
  measure(text: string): Promise<number>;
  ping(): boolean;
  lines(path: string): AsyncGenerator<string>;
  twoInputs(first: number, second: number): number;
  version: string;
}

type Same<Actual, Expected> = [Actual, Expected] extends [Expected, Actual]
  ? 0 extends 1 & Actual
    ? false
    : true
  : false;
declare function typeOf<Actual>(value: Actual): { is<Expected>(proof: Same<Actual, Expected>): void };

const tasks = new URL('file:///tasks.js');
const pool = new ThreadPoolExecutor<Tasks>({ tasks, queue: new PriorityQueue({ compare: (a, b) => a.id - b.id }) });

typeOf(pool.submit('render', '#')).is<Future<string>>(true);
typeOf(pool.submit('measure', '#', { timeoutMs: 1 })).is<Future<number>>(true);
typeOf(pool.submit('ping')).is<Future<boolean>>(true);
typeOf(pool.submitWhenReady('measure', '#')).is<Promise<{ future: Future<number> }>>(true);
typeOf(pool.invokeAll('measure', ['#'])).is<Promise<PromiseSettledResult<number>[]>>(true);
typeOf(pool.invokeAll([{ name: 'measure', input: '#' }, { name: 'ping' }])).is<
  Promise<[PromiseSettledResult<number>, PromiseSettledResult<boolean>]>
>(true);
typeOf(pool.invokeAny([{ name: 'measure', input: '#' }, { name: 'ping' }])).is<Promise<number | boolean>>(true);
typeOf(pool.map('measure', new Set(['#']))).is<AsyncIterableIterator<number>>(true);
typeOf(pool.stream('lines', 'path')).is<AsyncIterableIterator<string>>(true);
typeOf(pool.broadcast('ping')).is<Promise<boolean[]>>(true);
typeOf(newFixedThreadPool<Tasks>(2, { tasks, queue: new ArrayQueue(5) }).submit('ping')).is<Future<boolean>>(true);
typeOf(new ThreadPoolExecutor({ tasks }).submit('anything', 1)).is<Future<unknown>>(true);
typeOf(new AsyncPoolExecutor().submit(async ({ threadName }) => threadName)).is<Future<string>>(true);

export async function settled(): Promise<void> {
  for await (const outcome of pool.map('measure', ['#'] as string[], { settled: true })) {
    typeOf(outcome.input).is<string>(true);
    if (outcome.status === 'fulfilled') typeOf(outcome.value).is<number>(true);
  }
}

// @ts-expect-error: no such task
pool.submit('rendr', '#');
// @ts-expect-error: wrong input
pool.submit('render', 5);
// @ts-expect-error: missing input
pool.execute('render');
// @ts-expect-error: the second parameter is not a context
pool.submit('twoInputs', 1);
// @ts-expect-error: not a function
pool.submit('version');
// @ts-expect-error: wrong input
pool.submitWhenReady('render', 5);
// @ts-expect-error: wrong inputs
pool.map('render', [5]);
// @ts-expect-error: wrong inputs
pool.invokeAll('render', [5]);
// @ts-expect-error: wrong input
pool.invokeAny([{ name: 'render', input: 5 }]);
// @ts-expect-error: not a generator
pool.stream('render', '#');
// @ts-expect-error: wrong input
pool.broadcast('render', 5);

declare const callbacks: typed.Callbacks;
const typedPool = new ThreadPoolExecutor<typeof typed, typed.Callbacks>({ tasks, callbacks });
const withoutCallbacks = newFixedThreadPool<typeof typed, object>(1, { tasks });

typeOf(typedPool.submit('depth', 3)).is<Future<number>>(true);
typeOf(withoutCallbacks.submit('render', '#', { callbacks })).is<Future<string>>(true);
typedPool.submit('render', '#', { callbacks: { lookup: async (id) => id.toFixed(), another() {} } });
typedPool.submit('render', '#', { onProgress: (value) => typeOf(value).is<{ done: number }>(true) });
typedPool.map('render', ['#'], { onProgress: (value) => typeOf(value).is<{ done: number }>(true) });
typedPool.invokeAll('render', ['#'], { onProgress: (value) => typeOf(value).is<{ done: number }>(true) });
typedPool.submit('measure', '#', { onProgress: (value: string) => value, orderKey: 1, threadKey: 'a' });
typeOf(typedPool.stream('ticks')).is<AsyncIterableIterator<number>>(true);

export function inTask(context: TaskContext<typed.Callbacks, never, typeof typed>, untyped: TaskContext): void {
  typeOf(context.call('lookup', 1)).is<Promise<string>>(true);
  typeOf(context.callSync('lookup', 1)).is<string>(true);
  typeOf(context.submit('measure', '#', { timeoutMs: 1 })).is<Future<number>>(true);
  typeOf(untyped.call('anything')).is<Promise<unknown>>(true);
  typeOf(untyped.submit('anything', 1)).is<Future<unknown>>(true);
}

/** A wrapper of the user's own. */
export function run<Module, Name extends TaskName<Module>>(
  executor: ThreadPoolExecutor<Module>,
  name: Name,
  ...args: TaskArguments<Module[Name]>
) {
  return executor.submit(name, ...args);
}
typeOf(run(pool, 'measure', '#')).is<Future<number>>(true);
typeOf(run(typedPool, 'render', '#')).is<Future<string>>(true);
