import type { Plugin, ThreadEnd } from '../api/plugin.js';
import type { Handover, RejectionReason } from '../api/policy.js';
import { isThenable } from '../context.js';
import { invalidOption } from '../options.js';
import type { Pool } from './pool.js';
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
  'onThreadStart',
  'onThreadExit',
  'onShutdown',
  'terminated',
] as const;
type HookName = (typeof HOOK_NAMES)[number];

export function checkPlugin(plugin: Plugin): void {
  if (typeof plugin !== 'object' || plugin === null) throw invalidOption('A plugin', plugin, 'an object with hooks');
  for (const hook of HOOK_NAMES) {
    if (plugin[hook] !== undefined && typeof plugin[hook] !== 'function') {
      throw invalidOption(`A plugin's ${hook}`, plugin[hook], 'a function');
    }
  }
  if (plugin.attach !== undefined && typeof plugin.name !== 'string') {
    throw invalidOption('The name of a plugin that has attach', plugin.name, 'a string');
  }
}

function stateOf(task: Task, plugin: Plugin): unknown {
  const states = task.extras?.pluginStates;
  if (states === undefined) return undefined;
  for (let index = 0; index < states.length; index += 2) if (states[index] === plugin) return states[index + 1];
  return undefined;
}

/** Calls the plugins. The flags let the hot paths skip what no plugin asks for. */
export class Hooks {
  watchSubmissions = false;
  watchStarts = false;
  watchRuns = false;
  rescues = false;
  wrapsCalls = false;
  private readonly pool: Pool;
  /** Replaced, never changed, so that a hook may attach or detach a plugin. */
  private plugins: readonly Plugin[] = [];
  private readonly detachers = new Set<() => void>();

  constructor(pool: Pool) {
    this.pool = pool;
  }

  attach(plugin: Plugin): () => void {
    checkPlugin(plugin);
    if (this.plugins.includes(plugin)) throw invalidOption('A plugin', plugin, 'attached to a pool only once');
    const uninstall = this.pool.crew.install(plugin);
    let cleanUp: unknown;
    const detach = (): void => {
      if (!this.detachers.delete(detach)) return;
      this.setPlugins(this.plugins.filter((other) => other !== plugin));
      uninstall();
      if (typeof cleanUp === 'function') this.guard('onAttach', cleanUp as () => unknown);
    };
    this.detachers.add(detach);
    this.setPlugins([...this.plugins, plugin]);
    cleanUp = this.guard('onAttach', () => plugin.onAttach?.(this.pool.executor));
    return detach;
  }

  detachAll(): void {
    for (const detach of this.detachers) detach();
  }

  submitted(task: Task): void {
    const extras = task.needExtras();
    if (this.watchRuns) extras.submittedAt = this.pool.clock.now();
    for (const plugin of this.plugins) {
      let hook: HookName = 'onSubmit';
      try {
        const state = this.observe(hook, plugin.onSubmit?.(task, this.pool.executor), task);
        if (state !== undefined) {
          if (extras.pluginStates === undefined) extras.pluginStates = [plugin, state];
          else extras.pluginStates.push(plugin, state);
        }
        hook = 'attach';
        const data = plugin.attach?.(task, state);
        if (data !== undefined) {
          extras.attachments ??= {};
          extras.attachments[plugin.name!] = data;
        }
      } catch (error) {
        this.report(hook, error, task);
      }
    }
  }

  rejected(task: Task, reason: RejectionReason): void {
    this.each(
      'onRejected',
      (plugin) => plugin.onRejected!(task, reason, stateOf(task, plugin), this.pool.executor),
      task,
    );
  }

  /** Does nothing the second time for a task. */
  started(task: Task, worker: Worker | undefined, startedAt: number): void {
    if (!this.watchStarts) return;
    const extras = task.needExtras();
    if (extras.announced) return;
    extras.announced = true;
    const start = { thread: worker?.info, startedAt };
    this.each(
      'beforeExecute',
      (plugin) => plugin.beforeExecute!(task, start, stateOf(task, plugin), this.pool.executor),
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
    this.guard('aroundCall', () => plugin.aroundCall?.(task, run, stateOf(task, plugin), this.pool.executor), task);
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
    const end = { status, error, thread: worker?.info, submittedAt: task.extras?.submittedAt, startedAt, endedAt };
    // Not through `each`, whose closures cost as much as a small hook.
    for (const plugin of this.plugins) {
      try {
        this.observe('afterExecute', plugin.afterExecute?.(task, end, stateOf(task, plugin), this.pool.executor), task);
      } catch (error) {
        this.report('afterExecute', error, task);
      }
    }
  }

  rescue(task: Task, started: boolean): Handover | undefined {
    if (!this.rescues || task.extras?.stream !== undefined) return undefined;
    const rescue = { started, readInput: (): unknown => this.pool.crew.readInput(task) };
    for (const plugin of this.plugins) {
      try {
        const handover = plugin.rescue?.(task, rescue, stateOf(task, plugin), this.pool.executor);
        if (handover !== undefined) return handover;
      } catch (error) {
        this.report('rescue', error, task);
      }
    }
    return undefined;
  }

  threadStarted(worker: Worker): void {
    this.each('onThreadStart', (plugin) => plugin.onThreadStart!(worker.info, this.pool.executor));
  }

  threadExited(worker: Worker, end: ThreadEnd): void {
    this.each('onThreadExit', (plugin) => plugin.onThreadExit!(worker.info, end, this.pool.executor));
  }

  shutDown(): void {
    this.each('onShutdown', (plugin) => plugin.onShutdown!(this.pool.executor));
  }

  /** Runs the `terminated` hooks, and then `done`: at once if there are none. */
  tidy(done: () => void): void {
    // Each begins in a microtask, so that it follows any hook that is running now.
    const endings = this.plugins
      .filter((plugin) => plugin.terminated !== undefined)
      .map((plugin) =>
        Promise.resolve()
          .then(() => plugin.terminated!(this.pool.executor))
          .catch((error) => this.report('terminated', error)),
      );
    if (endings.length === 0) done();
    else void Promise.all(endings).then(done);
  }

  private setPlugins(plugins: readonly Plugin[]): void {
    const has = (hook: HookName): boolean => plugins.some((plugin) => plugin[hook] !== undefined);
    this.plugins = plugins;
    this.watchStarts = has('beforeExecute');
    this.watchRuns = this.watchStarts || has('afterExecute');
    this.watchSubmissions = has('onSubmit') || has('attach') || has('afterExecute');
    this.rescues = has('rescue');
    this.wrapsCalls = has('aroundCall');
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
    this.pool.reportError(error, { hook, taskName: task?.name });
  }
}
