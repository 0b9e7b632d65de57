import { checkOptions, factoryRules, type ThreadFactoryOptions } from '@threadwright/core';

export interface ChildProcessesOptions extends ThreadFactoryOptions {
  /** Each child's working directory: a path or a file URL. By default, the owner's at each start. */
  cwd?: string | URL | undefined;
}

export function checkProcessOptions(options: ChildProcessesOptions): void {
  checkOptions(options, {
    ...factoryRules.options,
    cwd: ['a path or a file URL', (cwd) => typeof cwd === 'string' || Object(cwd).protocol === 'file:'],
  });
  checkOptions(options.resourceLimits ?? {}, factoryRules.resourceLimits);
}
