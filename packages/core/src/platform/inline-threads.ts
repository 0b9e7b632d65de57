import { AsyncLocalStorage } from 'node:async_hooks';
import { fileURLToPath } from 'node:url';
import type { OwnerConnection, Thread, ThreadFactory, ThreadRequest } from '../api/thread-factory.js';
import { checkOptions, optionRules } from '../options.js';
import { CURRENT_THREAD } from '../thread.js';
import { inNeutralContext } from './async-context.js';
import { MessageChannel, takeMessage } from './ports.js';
import { processWide } from './process-wide.js';
import { createRequire, isUnderJest } from './require-hooks.js';

export interface InlineThreadsOptions {
  /** The task module as the test has imported it, so that the test runner's mocks and coverage apply. */
  module?: object | undefined;
}

/** Inline threads share one global object, so each finds what `currentThread()` gives in its async context. */
function currentThreads(): AsyncLocalStorage<{ current?: unknown }> {
  const storage = new AsyncLocalStorage<{ current?: unknown }>();
  const outer = { current: Reflect.get(globalThis, CURRENT_THREAD) };
  Object.defineProperty(globalThis, CURRENT_THREAD, {
    configurable: true,
    get: () => (storage.getStore() ?? outer).current,
    set(current) {
      (storage.getStore() ?? outer).current = current;
    },
  });
  return storage;
}

/** Node's own `import()`. It is made from text, so that no bundler or test runner rewrites it. */
function nativeImport(): (url: string) => Promise<object> {
  if (!isUnderJest()) return new Function('url', 'return import(url)') as never;
  const { constants, runInThisContext } = process.getBuiltinModule('node:vm');
  return runInThisContext('(url) => import(url)', {
    importModuleDynamically: constants.USE_MAIN_CONTEXT_DEFAULT_LOADER,
  });
}

/** Runs the pool's own thread script, and talks to it through a real channel, so that every value is copied. */
function newInlineThread(request: ThreadRequest, { module }: InlineThreadsOptions): Thread {
  const live: (connection: OwnerConnection) => void = new Function(`return ${request.source}`)();
  const { port1: ownerEnd, port2: threadEnd } = new MessageChannel();
  const storage = processWide('inlineThreads', currentThreads);
  const store = {};
  let listener: (message: unknown) => void;
  let isGone = false;

  const toThread = (message: unknown): void => void (isGone || storage.run(store, listener, message));
  const toOwner = (message: unknown): void => inNeutralContext(() => request.onMessage(message));

  /** False if no message was waiting. */
  function deliver(port: typeof ownerEnd, to: (message: unknown) => void): boolean {
    let count = 0;
    for (let message = takeMessage(port); message !== undefined; message = takeMessage(port), count++) to(message);
    return count > 0;
  }

  function end(code: number): void {
    if (isGone) return;
    isGone = true;
    // The pool may be in the middle of a call, so it hears of this only afterwards.
    void inNeutralContext(async () => {
      await undefined;
      deliver(ownerEnd, toOwner);
      ownerEnd.close();
      request.onExit({ code });
    });
  }

  ownerEnd.on('message', toOwner).unref();
  threadEnd.on('message', toThread).unref();
  live({
    send: (message, transfer) => void (isGone || threadEnd.postMessage(message, transfer)),
    listen(given) {
      listener = given;
    },
    poll: () => void deliver(threadEnd, toThread),
    wait() {
      deliver(ownerEnd, toOwner);
      if (!deliver(threadEnd, toThread))
        throw new TypeError('With inlineThreads(), callSync cannot wait for an async callback. Use call');
    },
    importModule: nativeImport(),
    exit: end,
    inline: {
      // Inside Jest, this `require` is Jest's.
      tasks: (url) => module ?? (isUnderJest() ? Object(createRequire(url)(fileURLToPath(url))) : undefined),
    },
  });
  return {
    sharesMemory: false,
    send: (message, transfer) => ownerEnd.postMessage(message, transfer),
    terminate: () => end(1),
  };
}

/**
 * For tests: a factory whose threads all run on the caller's thread, where breakpoints, mocks and coverage reach a task.
 * Values are still copied. Nothing runs in parallel, and nothing can be killed.
 */
export function inlineThreads(options: InlineThreadsOptions = {}): ThreadFactory {
  checkOptions(options, {
    module: ['a module', (module) => optionRules.object[1](module) || typeof module === 'function'],
  });
  return { newThread: (request) => newInlineThread(request, options) };
}
