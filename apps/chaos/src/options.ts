import { randomInt } from 'node:crypto';
import { parseArgs } from 'node:util';
import type { StormOptions } from './storm.js';

export const usage =
  'Usage: pnpm chaos [--tasks 5000000] [--kills 1000] [--seed N] [--factory threads|processes] [--tasks-per-thread N]';

/** Each factory's share of the tasks and the kills. A process is much slower to start and to talk to. */
const WEIGHTS: Record<StormOptions['factory'], number> = { threads: 4, processes: 1 };

/** One run for each factory, with one task a thread and with several, unless the arguments choose. */
export function parseOptions(args: string[]): StormOptions[] {
  const { values } = parseArgs({
    // pnpm passes on the separator that npm needs.
    args: args.filter((arg) => arg !== '--'),
    options: {
      tasks: { type: 'string', default: '5000000' },
      kills: { type: 'string', default: '1000' },
      seed: { type: 'string', default: String(randomInt(2 ** 31)) },
      factory: { type: 'string' },
      'tasks-per-thread': { type: 'string' },
    },
  });
  const count = (name: Exclude<keyof typeof values, 'factory'>, least: number): number => {
    const value = /^\d+$/.test(values[name] ?? '') ? Number(values[name]) : Number.NaN;
    if (value >= least && value < 2 ** 31) return value;
    throw new RangeError(`--${name} must be a whole number from ${least} to ${2 ** 31 - 1}, not "${values[name]}"`);
  };
  const [tasks, kills, seed] = [count('tasks', 10_000), count('kills', 0), count('seed', 0)];
  const factories = (['threads', 'processes'] as const).filter((name) => name === (values.factory ?? name));
  if (factories.length === 0) throw new RangeError(`--factory must be threads or processes, not "${values.factory}"`);
  const placeCounts = values['tasks-per-thread'] === undefined ? [1, 4] : [count('tasks-per-thread', 1)];
  const totalWeight = placeCounts.length * factories.reduce((sum, factory) => sum + WEIGHTS[factory], 0);
  return factories.flatMap((factory) => {
    const share = (total: number): number => Math.ceil((total * WEIGHTS[factory]) / totalWeight);
    return placeCounts.map((tasksPerThread) => ({
      factory,
      tasksPerThread,
      tasks: share(tasks),
      kills: share(kills),
      seed,
    }));
  });
}
