// What every program shares. A program is started by `harness/program.ts`, and loads one pool and nothing of the harness.
import { type Figures, NO_POOL, nameOf } from '../harness/row.js';
import { peers } from '../pools/peers.js';
import { dropIn } from '../pools/piscina.js';
import { type Submit, type TaskName, THREADS } from '../pools/pool.js';
import { threadwright } from '../pools/threadwright.js';

const { contender, input } = JSON.parse(process.argv[2]!);

/** What the row passed to this program. */
export const programInput: unknown = input;

export interface Runner {
  /** Without a pool, it returns the result itself. */
  readonly run: Submit | ((input: unknown) => unknown);
  close(): unknown;
}

/** Imports the contender's library, and makes its pool for one export of a module. */
export async function openRunner(module: string, name: string, threads = THREADS, asDropIn = false): Promise<Runner> {
  if (contender === NO_POOL) return { run: (await import(module))[name], close() {} };
  const setup = [asDropIn ? dropIn() : threadwright(), ...peers].find((candidate) => nameOf(candidate) === contender)!;
  const pool = await setup.open(threads, new URL(module));
  return { run: pool.task(name as TaskName), close: pool.close };
}

export function report(figures: Figures): void {
  process.send!(figures);
}

/** The CPU time of all threads since the process started. */
export function cpuMs(): number {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1000;
}
