import { randomInt } from 'node:crypto';
import { parseArgs } from 'node:util';
import type { StormOptions } from './storm.js';

export const usage = 'Usage: pnpm chaos [--tasks 5000000] [--kills 1000] [--seed N]';

export function parseOptions(args: string[]): StormOptions {
  const { values } = parseArgs({
    // pnpm passes on the separator that npm needs.
    args: args.filter((arg) => arg !== '--'),
    options: {
      tasks: { type: 'string', default: '5000000' },
      kills: { type: 'string', default: '1000' },
      seed: { type: 'string', default: String(randomInt(2 ** 31)) },
    },
  });
  const count = (name: keyof StormOptions, least: number): number => {
    const value = /^\d+$/.test(values[name]) ? Number(values[name]) : Number.NaN;
    if (value >= least && value < 2 ** 31) return value;
    throw new RangeError(`--${name} must be a whole number from ${least} to ${2 ** 31 - 1}, not "${values[name]}"`);
  };
  return { tasks: count('tasks', 1000), kills: count('kills', 0), seed: count('seed', 0) };
}
