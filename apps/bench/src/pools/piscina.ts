// tinypool is a fork of piscina, and takes tasks in the same way.
import type { Piscina } from 'piscina';
import type { Options as TinypoolOptions } from 'tinypool';
import { THREADWRIGHT } from '../harness/row.js';
import { describeSettings, type Pool, type Setup, tasksUrl, timeoutBySignal } from './pool.js';

export type PiscinaOptions = NonNullable<ConstructorParameters<typeof Piscina>[0]>;

interface Runner {
  run(
    input: unknown,
    options: { name: string; filename?: string; signal?: AbortSignal; transferList?: never },
  ): Promise<unknown>;
  destroy(): Promise<void>;
}

export function piscina(options: PiscinaOptions = {}): Setup {
  return family('piscina', options, async (fixed) => new (await import('piscina')).Piscina({ ...fixed, ...options }));
}

/** Has no `settings`, since a row's ratio is that of the Threadwright with none. The peer's name shows them. */
export function dropIn(options: PiscinaOptions = {}): Setup {
  const setup = family(
    THREADWRIGHT,
    options,
    async (fixed) => new (await import('@threadwright/piscina')).Piscina({ ...fixed, ...(options as object) }),
  );
  return { ...setup, settings: undefined };
}

export function tinypool(options: TinypoolOptions = {}): Setup {
  return family(
    'tinypool',
    options,
    async (fixed) => new (await import('tinypool')).Tinypool({ ...fixed, ...options }),
  );
}

function family(
  library: string,
  options: { concurrentTasksPerWorker?: number },
  create: (fixed: { filename: string; name: string; minThreads: number; maxThreads: number }) => Promise<Runner>,
): Setup {
  return {
    library,
    settings: describeSettings(options),
    sendsAhead: options.concurrentTasksPerWorker !== undefined,
    async open(threads, tasks = tasksUrl) {
      const pool = await create({ filename: tasks.href, name: 'add', minThreads: threads, maxThreads: threads });
      const movingTasks = new URL(`../tasks/${library}-tasks.js`, import.meta.url).href;
      const withSignal: Pool['withSignal'] = (name, input, signal) => pool.run(input, { name, signal });
      return {
        task(name) {
          const runOptions = { name };
          return (input) => pool.run(input, runOptions);
        },
        withSignal,
        withTimeout: timeoutBySignal(withSignal),
        // Both libraries derive the list's type from an overload that current Node types no longer match.
        withTransfer: (name, input, transfer) =>
          pool.run(input, {
            name,
            filename: name === 'giveBack' ? movingTasks : undefined,
            transferList: transfer as never,
          }),
        close: () => pool.destroy(),
      };
    },
  };
}
