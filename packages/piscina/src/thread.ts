// The task module of every pool. The query of its URL has the pool's `filename`, `name` and `niceIncrement`.
import type { TaskContext } from '@threadwright/core';
import { type Handler, loadHandler } from './handlers.js';
import { parseTaskName } from './task-names.js';
import { THREAD_MARK } from './thread-mark.js';
import { isMoved, transferListOf, valueSymbol } from './transferable.js';

type Task = (input: unknown, context: TaskContext) => unknown;

const LOWEST_PRIORITY = 19;

const settings = new URL(import.meta.url).searchParams;
const poolFile = settings.get('filename');
const handlers = new Map<string, Handler>();

function lowerPriority(increment: number): void {
  // Only Linux has a niceness for each thread. Elsewhere the call would change the whole process.
  if (increment === 0 || process.platform !== 'linux') return;
  const os = process.getBuiltinModule('node:os');
  os.setPriority(Math.min(LOWEST_PRIORITY, os.getPriority() + Math.trunc(increment)));
}

async function load(filename: string, exportName: string): Promise<Handler | undefined> {
  const handler = await loadHandler(filename, exportName);
  if (handler !== undefined) handlers.set(`${exportName}\0${filename}`, handler);
  return handler;
}

function unwrap(result: unknown, context: TaskContext): unknown {
  return isMoved(result) ? context.transfer(result[valueSymbol], transferListOf(result)) : result;
}

/** Synchronous for a synchronous handler, since the pool runs such tasks much faster. */
function call(handler: Handler, input: unknown, context: TaskContext): unknown {
  const result = handler(input);
  if (typeof (result as PromiseLike<unknown> | undefined)?.then !== 'function') return unwrap(result, context);
  return Promise.resolve(result).then((value) => unwrap(value, context));
}

function taskCalled(taskName: string): Task {
  const { exportName, filename = poolFile! } = parseTaskName(taskName);
  let handler = handlers.get(`${exportName}\0${filename}`);
  const loadAndCall: Task = async (input, context) => {
    handler = await load(filename, exportName);
    if (handler === undefined) throw new Error(`No handler function exported from ${filename}`);
    return call(handler, input, context);
  };
  return (input, context) => (handler === undefined ? loadAndCall(input, context) : call(handler, input, context));
}

/** Has a task for every name, since `run` may ask for any export of any file. */
const tasks = new Proxy(Object.create(null), {
  get: (_, name) => (typeof name === 'string' && name !== 'then' ? taskCalled(name) : undefined),
  getOwnPropertyDescriptor: () => ({ enumerable: true, configurable: true }),
});

async function start(): Promise<object> {
  Reflect.set(globalThis, THREAD_MARK, true);
  lowerPriority(Number(settings.get('niceIncrement')));
  if (poolFile !== null) await load(poolFile, settings.get('name')!);
  return tasks;
}

/** `import()` of a module that exports `then` resolves to what that gives. A module's own names are fixed. */
export function then(resolve: (tasks: object) => void, reject: (error: unknown) => void): void {
  start().then(resolve, reject);
}
