import type { ThreadFactory } from '@threadwright/core';
import { ChildThread } from './child-thread.js';
import { type ChildProcessesOptions, checkProcessOptions } from './options.js';

/** A thread factory whose threads are child processes, so that no crash of a task can take the owner with it. */
export function childProcesses(options: ChildProcessesOptions = {}): ThreadFactory {
  checkProcessOptions(options);
  const settings = { ...options };
  return {
    daemon: settings.daemon,
    recycle: settings.recycle,
    onOutput: settings.onOutput,
    newThread: (request) => new ChildThread(request, settings),
  };
}
