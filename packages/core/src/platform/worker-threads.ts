import { type ResourceLimits, SHARE_ENV, Worker } from 'node:worker_threads';
import type { Thread, ThreadFactory, ThreadRequest } from '../api/thread-factory.js';
import { checkOptions, optionRules } from '../options.js';
import { connectOnDeno } from './deno/owner-side.js';
import { WAIT_AT_EXIT, WorkerExitLock } from './exit-lock.js';
import { factoryRules, type ThreadEnv, type ThreadFactoryOptions, threadSettings } from './factory-options.js';
import { warnOfOverriddenLimits } from './heap-flags.js';
import { warn } from './host.js';
import { IS_DENO, IS_NODE } from './runtime.js';
import { terminalScript } from './terminal.js';

export interface WorkerThreadsOptions extends Omit<ThreadFactoryOptions, 'env'> {
  env?: ThreadEnv | typeof SHARE_ENV | undefined;
  resourceLimits?: ResourceLimits | undefined;
  /** As for Node's `Worker`: false leaves open the file descriptors that a thread has opened when it ends. */
  trackUnmanagedFds?: boolean | undefined;
  /** Gets each new `Worker`, whose `'message'` event has what tasks post to `parentPort`. A throw fails the start. */
  onWorker?: ((worker: Worker, thread: { readonly name: string; readonly slot: number }) => void) | undefined;
}

/**
 * A `data:` URL, since Node skips the modules named by `--import` in a worker that evaluates a string. Node is slow to
 * parse a long URL, so the thread's source follows as its first message.
 */
const BOOTSTRAP = `data:text/javascript,${encodeURIComponent(`
const { parentPort } = process.getBuiltinModule('node:worker_threads');
const { Script } = process.getBuiltinModule('node:vm');
parentPort.once('message', ({ exitWord, terminal, source, cachedData, deno }) => {
${WAIT_AT_EXIT}
if (terminal) new Script(terminal).runInThisContext();
new Script(source, { cachedData }).runInThisContext()({
  send: (message, transfer) => parentPort.postMessage(message, transfer),
  listen: (listener) => parentPort.once('message', listener),
  importModule: (url) => import(url),
  exit: process.exit.bind(process),
  ...(deno && new Script(deno.source).runInThisContext()(...deno.parameters)),
});
});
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

/** Node ignores a wrong limit, and refuses the other options only when a thread starts. */
function checkWorkerOptions(options: WorkerThreadsOptions): void {
  const [allowedEnv, acceptsEnv] = factoryRules.options.env;
  checkOptions(options, {
    ...factoryRules.options,
    env: [`${allowedEnv}, or SHARE_ENV`, (env) => acceptsEnv(env) || env === SHARE_ENV],
    trackUnmanagedFds: optionRules.boolean,
    onWorker: optionRules.function,
  });
  checkOptions(options.resourceLimits ?? {}, {
    ...factoryRules.resourceLimits,
    codeRangeSizeMb: ['a number from 0', (value) => typeof value === 'number' && value >= 0],
    stackSizeMb: factoryRules.resourceLimits.maxOldGenerationSizeMb,
  });
}

/** Bun and Deno have none. */
function eventLoopGauges(worker: Worker): Pick<Thread, 'activeMs' | 'isWaiting'> {
  return {
    activeMs: () => worker.performance.eventLoopUtilization().active,
    // The time of a wait that is going on counts as idle, so two readings differ only during one.
    isWaiting() {
      const { idle } = worker.performance.eventLoopUtilization();
      return worker.performance.eventLoopUtilization().idle > idle;
    },
  };
}

/** The default thread factory. */
export function workerThreads(options: WorkerThreadsOptions = {}): ThreadFactory {
  checkWorkerOptions(options);
  const { daemon, recycle, onOutput, onWorker, ...workerOptions } = options;
  let hasWarned = false;
  if (options.resourceLimits !== undefined) warnOfOverriddenLimits(options.resourceLimits);
  return {
    daemon,
    recycle,
    onOutput,
    newThread(request: ThreadRequest): Thread {
      if (process.permission?.has('worker') === false)
        throw new Error("Under Node's permission model, workerThreads() needs --allow-worker");
      const settings = threadSettings<NodeJS.Dict<string> | typeof SHARE_ENV>(workerOptions, request);
      const worker = new Worker(new URL(BOOTSTRAP), { ...workerOptions, ...settings, name: request.name });
      const deno = IS_DENO ? connectOnDeno(worker, request, onOutput !== undefined) : undefined;
      const exitLock = new WorkerExitLock(worker);
      let cause: { error: unknown } | undefined;
      worker.on('error', (error) => {
        cause ??= { error };
      });
      worker.on('exit', (code) => request.onExit({ code, ...cause }));
      worker.on('message', () => {
        if (hasWarned || worker.listenerCount('message') > 1) return;
        hasWarned = true;
        const advice =
          "Send it with context.progress, or listen for 'message' in the onWorker option of workerThreads.";
        warn(`Nothing reads what thread ${request.name} posts to parentPort`, 'THREADWRIGHT_UNREAD_MESSAGE', advice);
      });
      // After the listener, which would otherwise keep the process alive.
      worker.unref();
      try {
        onWorker?.(worker, { name: request.name, slot: request.slot });
      } catch (error) {
        exitLock.kill();
        throw error;
      }
      worker.postMessage(
        {
          ...compiled(request.source),
          exitWord: exitLock.word,
          terminal: onOutput === undefined && terminalScript(),
          deno: deno?.start,
        },
        deno?.transfer,
      );
      // After its first message the pool talks through a port of its own, which leaves `parentPort` to the user.
      return {
        daemon,
        recycle,
        onOutput,
        sharesMemory: true,
        threadId: worker.threadId,
        send: (message, transfer) => worker.postMessage(message, transfer),
        terminate: () => exitLock.kill(),
        ...(IS_NODE ? eventLoopGauges(worker) : deno?.thread),
      };
    },
  };
}
