import type { ThreadHooks } from '../api/plugin.js';
import type { TaskContext } from '../api/task.js';
import { isThenable } from '../context.js';
import { checkOption, optionRules } from '../options.js';
import { loadModule } from '../platform/load-module.js';

type Failure = (hook: string, error: unknown, taskName?: string) => void;
type Around = ThreadHooks & Required<Pick<ThreadHooks, 'aroundTask'>>;
type HookedTask = { readonly name: string; readonly context: TaskContext };

/** The hooks inside one thread: the plugins' modules, and what the task module gives to `onTearDown`. */
export class ThreadPlugins {
  /** Outermost first. */
  arounds: readonly Around[] = [];
  private readonly installed = new Map<number, ThreadHooks>();
  private readonly tearDowns: (() => unknown)[] = [];
  private readonly threadName: string;
  private readonly fail: Failure;

  constructor(threadName: string, fail: Failure) {
    this.threadName = threadName;
    this.fail = fail;
  }

  async install(id: number, module: string, options: unknown): Promise<void> {
    const hooks: ThreadHooks = await loadModule(module);
    await hooks.setUp?.({ threadName: this.threadName, options });
    this.installed.set(id, hooks);
    this.listArounds();
  }

  async uninstall(id: number): Promise<void> {
    const hooks = this.installed.get(id);
    this.installed.delete(id);
    this.listArounds();
    try {
      await hooks?.tearDown?.();
    } catch (error) {
      this.fail('tearDown', error);
    }
  }

  onTearDown(callback: () => unknown): void {
    this.tearDowns.push(checkOption("onTearDown's callback", callback, optionRules.function));
  }

  /** In reverse, since what came later may rely on what came earlier. */
  async tearDown(): Promise<void> {
    while (this.tearDowns.length > 0) {
      try {
        await this.tearDowns.pop()!();
      } catch (error) {
        this.fail('onTearDown', error);
      }
    }
    for (const id of [...this.installed.keys()].reverse()) await this.uninstall(id);
  }

  /** Runs `body` once inside the hooks from `index` on, and gives its outcome whatever they do. */
  wrap(task: HookedTask, body: () => unknown, index = 0): unknown {
    const hooks = this.arounds[index];
    if (hooks === undefined) return body();
    let outcome: { readonly threw: boolean; readonly value: unknown } | undefined;
    const run = (): unknown => {
      if (outcome === undefined) {
        try {
          outcome = { threw: false, value: this.wrap(task, body, index + 1) };
          // The hook may not look at it, and it is awaited only once the hook has ended.
          if (outcome.value instanceof Promise) outcome.value.catch((error) => passedOn.push(error));
        } catch (error) {
          outcome = { threw: true, value: error };
          passedOn.push(error);
        }
      }
      if (outcome.threw) throw outcome.value;
      return outcome.value;
    };
    /** The task's own failure, which is no fault of a hook that lets it through. */
    const passedOn: unknown[] = [];
    const hookFailed = (error: unknown): void => {
      if (!passedOn.includes(error)) this.fail('aroundTask', error, task.name);
    };
    try {
      const result = hooks.aroundTask(task, run);
      if (result !== outcome?.value && isThenable(result)) return Promise.resolve(result).catch(hookFailed).then(run);
    } catch (error) {
      hookFailed(error);
    }
    return run();
  }

  private listArounds(): void {
    this.arounds = [...this.installed.values()].filter((hooks): hooks is Around => hooks.aroundTask !== undefined);
  }
}
