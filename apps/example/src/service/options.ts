import { availableParallelism } from 'node:os';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { POLICIES, type PoolOptions, QUEUES } from './render-pool.js';

const MOST_THREADS = Math.max(16, 2 * availableParallelism());
const MOST_QUEUED = 10_000;

export const usage = `Usage: npm start -- --serve [options]

Renders Markdown over HTTP on 127.0.0.1, and shows its pool on a live page.

  -p, --port N        0 takes any free port (default: 3000)
  -t, --threads N     How many threads render (default: one for each CPU)
  --queue KIND        ${Object.keys(QUEUES).join(', ')} (default: priority)
  --capacity N        How many tasks may wait (default: 100, and no limit for linked)
  --policy NAME       When the pool is full: ${Object.keys(POLICIES).join(', ')} (default: abort)
  --timeout MS        How long a request may wait, and then how long it may run (default: 5000)
  --body-limit BYTES  The largest document (default: 1048576)
  --processes         Render in child processes, not worker threads
  --data FOLDER       Where jobs and their results are kept (default: apps/example/data)
  -h, --help          Show this text`;

export interface ServiceOptions extends PoolOptions {
  readonly port: number;
  readonly timeoutMs: number;
  readonly bodyLimit: number;
  readonly data: string;
}

export function parseOptions(args: string[]): ServiceOptions {
  const { values } = parseArgs({
    args,
    options: {
      serve: { type: 'boolean' },
      port: { type: 'string', short: 'p' },
      threads: { type: 'string', short: 't' },
      queue: { type: 'string', default: 'priority' },
      capacity: { type: 'string' },
      policy: { type: 'string', default: 'abort' },
      timeout: { type: 'string' },
      'body-limit': { type: 'string' },
      processes: { type: 'boolean', default: false },
      data: { type: 'string', default: fileURLToPath(new URL('../../data', import.meta.url)) },
    },
  });
  if (values.queue === 'synchronous' && values.capacity !== undefined) {
    throw new Error('A synchronous queue holds nothing, so it takes no --capacity');
  }
  return {
    port: wholeNumber('port', values.port, 0, 65_535) ?? 3000,
    threads: wholeNumber('threads', values.threads, 1, MOST_THREADS),
    queue: oneOf('queue', values.queue, QUEUES),
    capacity: wholeNumber('capacity', values.capacity, 1, MOST_QUEUED),
    policy: oneOf('policy', values.policy, POLICIES),
    timeoutMs: wholeNumber('timeout', values.timeout, 1, 3_600_000) ?? 5000,
    bodyLimit: wholeNumber('body-limit', values['body-limit'], 1, 2 ** 26) ?? 2 ** 20,
    processes: values.processes,
    data: values.data,
  };
}

function wholeNumber(name: string, text: string | undefined, least: number, most: number): number | undefined {
  if (text === undefined) return undefined;
  if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
  throw new Error(`--${name} must be a whole number from ${least} to ${most}, not "${text}"`);
}

function oneOf<Choices extends object>(name: string, text: string, choices: Choices): keyof Choices {
  if (Object.hasOwn(choices, text)) return text as keyof Choices;
  throw new Error(`--${name} must be one of ${Object.keys(choices).join(', ')}, not "${text}"`);
}
