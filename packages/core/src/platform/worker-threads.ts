import { type ResourceLimits, SHARE_ENV, Worker } from 'node:worker_threads';
import type { RecycleLimits, Thread, ThreadFactory, ThreadRequest } from '../api/thread-factory.js';
import { checkOptions, type OptionRule } from '../options.js';

export interface WorkerThreadsOptions {
  /** These four go to Node's `Worker` as they are. */
  resourceLimits?: ResourceLimits | undefined;
  env?: NodeJS.Dict<string> | typeof SHARE_ENV | undefined;
  execArgv?: string[] | undefined;
  workerData?: unknown;
  /** True lets the process exit while tasks are queued or running. */
  daemon?: boolean | undefined;
  recycle?: RecycleLimits | undefined;
}

/**
 * A `data:` URL, since Node skips the modules named by `--import` in a worker that evaluates a string. Node is slow to
 * parse a long URL, so the thread's source follows as its first message.
 */
const BOOTSTRAP = `data:text/javascript,${encodeURIComponent(`
const { parentPort } = process.getBuiltinModule('node:worker_threads');
const { Script } = process.getBuiltinModule('node:vm');
parentPort.once('message', ({ source, cachedData }) => new Script(source, { cachedData }).runInThisContext()({
  send: (message, transfer) => parentPort.postMessage(message, transfer),
  listen: (listener) => parentPort.once('message', listener),
  importModule: (url) => import(url),
  exit: process.exit.bind(process),
}));
//# sourceURL=threadwright:thread`)}`;

let lastCompiled: { source: string; cachedData: Uint8Array } | undefined;

/** Compiles once, while the first thread boots, what each thread would otherwise compile before its first task. */
function compiled(source: string): typeof lastCompiled {
  if (lastCompiled?.source !== source) {
    const { Script } = process.getBuiltinModule('node:vm');
    lastCompiled = { source, cachedData: new Script(source).createCachedData() };
  }
  return lastCompiled;
}

const isObject = (value: unknown): boolean => typeof value === 'object' && value !== null;
const MEGABYTES: OptionRule = ['a number above 0', (value) => typeof value === 'number' && value > 0];
const ANYTHING: OptionRule = ['anything', () => true];

/** Node ignores a wrong limit, and refuses the others only when a thread starts. The pool checks the last two. */
function checkWorkerOptions(options: WorkerThreadsOptions): void {
  checkOptions(options, {
    resourceLimits: ['an object', isObject],
    env: ['an object, or SHARE_ENV', (env) => isObject(env) || env === SHARE_ENV],
    execArgv: ['an array', Array.isArray],
    workerData: ANYTHING,
    daemon: ANYTHING,
    recycle: ANYTHING,
  });
  checkOptions(options.resourceLimits ?? {}, {
    maxOldGenerationSizeMb: MEGABYTES,
    maxYoungGenerationSizeMb: MEGABYTES,
    codeRangeSizeMb: ['a number from 0', (value) => typeof value === 'number' && value >= 0],
    stackSizeMb: MEGABYTES,
  });
}

/** The default thread factory. */
export function workerThreads(options: WorkerThreadsOptions = {}): ThreadFactory {
  checkWorkerOptions(options);
  const { daemon, recycle, ...workerOptions } = options;
  return {
    daemon,
    recycle,
    newThread(request: ThreadRequest): Thread {
      const worker = new Worker(new URL(BOOTSTRAP), { ...workerOptions, name: request.name });
      let cause: { error: unknown } | undefined;
      worker.on('error', (error) => {
        cause ??= { error };
      });
      worker.on('exit', (code) => request.onExit({ code, ...cause }));
      worker.unref();
      worker.postMessage(compiled(request.source));
      // After its first message the pool talks through a port of its own, which leaves `parentPort` to the user.
      return {
        sharesMemory: true,
        threadId: worker.threadId,
        send: (message, transfer) => worker.postMessage(message, transfer),
        activeMs: () => worker.performance.eventLoopUtilization().active,
        terminate: () => void worker.terminate(),
      };
    },
  };
}
