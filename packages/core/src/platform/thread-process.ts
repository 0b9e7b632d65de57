// What a thread asks of its `process`.

import { THREAD_BYTES, WINDOW_BYTES } from '../transport/layout.js';
import { IS_BUN } from './runtime.js';

export function usedHeapBytes(): number {
  // Bun counts buffers too, and with them the memory that the pool shares with each thread.
  if (IS_BUN) return process.memoryUsage().heapUsed - WINDOW_BYTES - THREAD_BYTES;
  // Loaded only when asked for, to keep it out of every thread's start.
  return process.getBuiltinModule('node:v8').getHeapStatistics().used_heap_size;
}

/** Node defines these for evaluated scripts, and they would make an ES module take itself for CommonJS. */
export function removeScriptGlobals(): void {
  for (const name of ['require', 'module', 'exports', '__filename', '__dirname'])
    Reflect.deleteProperty(globalThis, name);
}

/** Tells the thread when it is about to die. */
export class DeathWatch {
  /** The `uncaughtException` listeners that are not the task module's: this one's own, preloads' and plugins'. */
  private readonly bystanders = new Set<unknown>();

  /** Unless the thread `ownsProcess`, exits and uncaught errors are its owner's, and it does not listen for them. */
  constructor(ownsProcess: boolean, exiting: () => void, threw: (error: unknown) => void) {
    if (!ownsProcess) return;
    process.on('exit', exiting);
    process.on('uncaughtException', (error) => {
      // With a listener of its own, the task module has taken charge of these, as it could in any Node program.
      if (process.listeners('uncaughtException').every((listener) => this.bystanders.has(listener))) threw(error);
    });
    for (const listener of process.listeners('uncaughtException')) this.bystanders.add(listener);
  }

  /** The listeners that `body` adds only look on. */
  async asBystander(body: () => Promise<void>): Promise<void> {
    const earlier = process.listeners('uncaughtException');
    await body();
    for (const listener of process.listeners('uncaughtException'))
      if (!earlier.includes(listener)) this.bystanders.add(listener);
  }

  /** Calls `ranDry` if the event loop has nothing left while `body` is unsettled. */
  async unlessStranded<Result>(body: () => Promise<Result>, ranDry: () => void): Promise<Result> {
    process.on('beforeExit', ranDry);
    try {
      return await body();
    } finally {
      process.off('beforeExit', ranDry);
    }
  }
}
