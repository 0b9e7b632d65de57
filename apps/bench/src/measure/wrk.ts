import { execFile } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';

const script = fileURLToPath(new URL('../../load.lua', import.meta.url));

export interface Load {
  readonly connections: number;
  /** The rate that the connections' pauses aim at. Without it they do not pause. */
  readonly perSecond?: number;
}

/** Latencies are in microseconds. */
export type Served = Record<'requests' | 'perSecond' | 'p50' | 'p99', number>;

/** Requests the paths from /0 to below `/${paths}` in turn. Throws if any request fails. */
export async function wrk(origin: string, paths: number, load: Load, seconds: number): Promise<Served> {
  const pauseMs = load.perSecond ? (1000 * load.connections) / load.perSecond : 0;
  const options = ['-t1', `-c${load.connections}`, `-d${seconds}`, '-s', script];
  const { stdout } = await promisify(execFile)('wrk', [...options, origin, '--', `${paths}`, `${pauseMs}`]);
  const { requests, micros, p50, p99, errors } = JSON.parse(stdout.trim().split('\n').at(-1)!);
  if (errors > 0 || requests === 0) throw new Error(`${errors} requests failed, and ${requests} were answered`);
  return { requests, perSecond: (requests * 1e6) / micros, p50, p99 };
}
