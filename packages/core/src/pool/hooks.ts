import type { Executor } from '../api/executor.js';
import type { BroadcastEnd, Plugin, TaskEnd, ThreadEnd } from '../api/plugin.js';
import type { Handover, RejectionReason } from '../api/policy.js';
import { isThenable } from '../context.js';
import { checkOption, invalidOption, optionRules } from '../options.js';
import type { Backend } from './backend.js';
import type { ReportError } from './guarded-queue.js';
import type { Operations } from './operations.js';
import type { EndStatus, Task } from './task.js';
import type { Worker } from './worker.js';

const HOOK_NAMES = [
  'onAttach',
  'onSubmit',
  'attach',
  'onRejected',
  'beforeExecute',
  'aroundCall',
  'afterExecute',
  'rescue',
  'onBroadcast',
  'onThreadStart',
  'onThreadExit',
  'onShutdown',
  'terminated',
] as const;
type HookName = (typeof HOOK_NAMES)[number];

export function checkPlugin(plugin: Plugin): void {
  if (typeof plugin !== 'object' || plugin === null) throw invalidOption('A plugin', plugin, 'an object with hooks');
  for (const hook of HOOK_NAMES)
    if (plugin[hook] !== undefined) checkOption(`A plugin's ${hook}`, plugin[hook], optionRules.function);
  if (plugin.attach !== undefined) checkOption('The name of a plugin that has attach', plugin.name, optionRules.string);
}

interface Parts {
  readonly executor: Executor;
  readonly operations: Operations;
  readonly backend: Pick<Backend, 'install' | 'readInput'>;
  readonly reportError: ReportError;
}

function stateOf(task: Task, plugin: Plugin): unknown {
  const states = task.extras?.pluginStates;
  if (states === undefined) return undefined;
  for (let index = 0; index < states.length; index += 2) if (states[index] === plugin) return states[index + 1];
  return undefined;
}

/**
 * Calls the plugins. The flags let the hot paths skip what no plugin asks for. The methods that only tell of an event
 * may be called inside an operation, and the hooks then run after it. The others must be called outside.
 */
export class Hooks {
  watchSubmissions = false;
  watchStarts = false;
  watchRuns = false;
  rescues = false;
  private readonly parts: Parts;
  private readonly executor: Executor;
  /** Replaced, never changed, so that a hook may attach or detach a plugin. */
  private plugins: readonly Plugin[] = [];
  private readonly detachers = new Set<() => void>();

  constructor(parts: Parts) {
    this.parts = parts;
    this.executor = parts.executor;
  }

  attach(plugin: Plugin): () => void {
    checkPlugin(plugin);
    if (this.plugins.includes(plugin)) throw invalidOption('A plugin', plugin, 'attached to a pool only once');
    const uninstall = this.parts.backend.install?.(plugin);
    let cleanUp: unknown;
    const detach = (): void => {
      if (!this.detachers.delete(detach)) return;
      this.setPlugins(this.plugins.filter((other) => other !== plugin));
      uninstall?.();
      if (typeof cleanUp === 'function') this.guard('onAttach', cleanUp as () => unknown);
    };
    this.detachers.add(detach);
    this.setPlugins([...this.plugins, plugin]);
    cleanUp = this.guard('onAttach', () => plugin.onAttach?.(this.executor));
    return detach;
  }

  detachAll(): void {
    for (const detach of this.detachers) detach();
  }

  submitted(task: Task): void {
    if (this.watchRuns) task.submittedAt = this.parts.operations.clock.now();
    for (const plugin of this.plugins) {
      let hook: HookName = 'onSubmit';
      try {
        const state = this.observe(hook, plugin.onSubmit?.(task, this.executor), task);
        if (state !== undefined) {
          const extras = task.needExtras();
          if (extras.pluginStates === undefined) extras.pluginStates = [plugin, state];
          else extras.pluginStates.push(plugin, state);
        }
        hook = 'attach';
        const data = plugin.attach?.(task, state);
        if (data !== undefined) {
          const extras = task.needExtras();
          extras.attachments ??= {};
          extras.attachments[plugin.name!] = data;
        }
      } catch (error) {
        this.report(hook, error, task);
      }
    }
  }

  rejected(task: Task, reason: RejectionReason): void {
    this.each('onRejected', (plugin) => plugin.onRejected!(task, reason, stateOf(task, plugin), this.executor), task);
  }

  started(task: Task, worker: Worker | undefined, startedAt: number): void {
    if (this.watchStarts) this.parts.operations.later(() => this.announce(task, worker, startedAt));
  }

  /** Calls `beforeExecute` now. Does nothing the second time for a task. */
  announce(task: Task, worker: Worker | undefined, startedAt: number): void {
    if (!this.watchStarts) return;
    const extras = task.needExtras();
    if (extras.announced) return;
    extras.announced = true;
    const start = { thread: worker?.info, startedAt };
    this.each(
      'beforeExecute',
      (plugin) => plugin.beforeExecute!(task, start, stateOf(task, plugin), this.executor),
      task,
    );
  }

  /** Calls `body` once, inside the `aroundCall` hooks, and returns or throws what it does. */
  call(task: Task, body: () => unknown, plugins = this.plugins, index = 0): unknown {
    const plugin = plugins[index];
    if (plugin === undefined) return body();
    let called = false;
    let threw = false;
    let outcome: unknown;
    const run = (): void => {
      if (called) return;
      called = true;
      try {
        outcome = this.call(task, body, plugins, index + 1);
      } catch (error) {
        threw = true;
        outcome = error;
      }
    };
    this.guard('aroundCall', () => plugin.aroundCall?.(task, run, stateOf(task, plugin), this.executor), task);
    run();
    if (threw) throw outcome;
    return outcome;
  }

  ended(
    task: Task,
    status: EndStatus,
    error: unknown,
    worker: Worker | undefined,
    startedAt: number | undefined,
    endedAt: number,
  ): void {
    const end: TaskEnd = {
      status,
      error,
      thread: worker?.info,
      submittedAt: task.submittedAt,
      startedAt,
      endedAt,
    };
    this.parts.operations.later(() => {
      if (startedAt !== undefined) this.announce(task, worker, startedAt);
      // Not through `each`, whose closures cost as much as a small hook.
      for (const plugin of this.plugins) {
        try {
          this.observe('afterExecute', plugin.afterExecute?.(task, end, stateOf(task, plugin), this.executor), task);
        } catch (error) {
          this.report('afterExecute', error, task);
        }
      }
    });
  }

  rescue(task: Task, started: boolean): Handover | undefined {
    if (!this.rescues || task.extras?.stream !== undefined || task.parent !== undefined) return undefined;
    const rescue = { started, readInput: (): unknown => this.parts.backend.readInput(task) };
    for (const plugin of this.plugins) {
      try {
        const handover = plugin.rescue?.(task, rescue, stateOf(task, plugin), this.executor);
        if (handover !== undefined) return handover;
      } catch (error) {
        this.report('rescue', error, task);
      }
    }
    return undefined;
  }

  /** Returns what to call when the broadcast ends. */
  broadcasting(name: string): (end: BroadcastEnd) => void {
    const listeners = this.plugins.map((plugin) =>
      this.guard('onBroadcast', () => plugin.onBroadcast?.(name, this.executor)),
    );
    return (end) => {
      for (const listener of listeners)
        if (typeof listener === 'function')
          this.parts.operations.later(() => this.guard('onBroadcast', () => listener(end)));
    };
  }

  threadStarted(worker: Worker): void {
    this.eachLater('onThreadStart', (plugin) => plugin.onThreadStart!(worker.info, this.executor));
  }

  threadExited(worker: Worker, end: ThreadEnd): void {
    this.eachLater('onThreadExit', (plugin) => plugin.onThreadExit!(worker.info, end, this.executor));
  }

  shutDown(): void {
    this.eachLater('onShutdown', (plugin) => plugin.onShutdown!(this.executor));
  }

  /** Runs the `terminated` hooks, and then `done`: at once if there are none. */
  tidy(done: () => void): void {
    // Each begins in a microtask, so that it follows any hook that is running now.
    const endings = this.plugins
      .filter((plugin) => plugin.terminated !== undefined)
      .map((plugin) =>
        Promise.resolve()
          .then(() => plugin.terminated!(this.executor))
          .catch((error) => this.report('terminated', error)),
      );
    if (endings.length === 0) done();
    else void Promise.all(endings).then(done);
  }

  private setPlugins(plugins: readonly Plugin[]): void {
    const has = (hook: HookName): boolean => plugins.some((plugin) => plugin[hook] !== undefined);
    this.plugins = plugins;
    this.watchStarts = has('beforeExecute');
    this.watchRuns = this.watchStarts || has('afterExecute') || has('aroundCall');
    this.watchSubmissions = has('onSubmit') || has('attach') || has('afterExecute');
    this.rescues = has('rescue');
  }

  private eachLater(hook: HookName, call: (plugin: Plugin) => unknown): void {
    if (this.plugins.length > 0) this.parts.operations.later(() => this.each(hook, call));
  }

  private each(hook: HookName, call: (plugin: Plugin) => unknown, task?: Task): void {
    for (const plugin of this.plugins) {
      if (plugin[hook] !== undefined) this.guard(hook, () => call(plugin), task);
    }
  }

  private guard(hook: HookName, call: () => unknown, task?: Task): unknown {
    try {
      return this.observe(hook, call(), task);
    } catch (error) {
      this.report(hook, error, task);
      return undefined;
    }
  }

  private observe(hook: HookName, result: unknown, task: Task | undefined): unknown {
    if (isThenable(result)) result.then(undefined, (error) => this.report(hook, error, task));
    return result;
  }

  private report(hook: HookName, error: unknown, task?: Task): void {
    this.parts.reportError(error, { hook, taskName: task?.name });
  }
}
