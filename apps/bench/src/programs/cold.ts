// Imports a pool and echoes its first tasks: all at once, or one at a time with a pause after each.
import type { Figures } from '../harness/row.js';
import { chunk, order, page } from '../measure/inputs.js';
import { percentile } from '../measure/meter.js';
import { cpuMs, openRunner, programInput, type Runner, report } from './runner.js';

const shapes = { page, order, chunk };

export interface ColdInput {
  readonly shape: keyof typeof shapes;
  readonly count: number;
  readonly threads?: number;
  readonly pauseMs?: number;
  /** Threadwright is then `@threadwright/piscina`. */
  readonly asDropIn?: boolean;
}

const { shape, count, threads, pauseMs, asDropIn } = programInput as ColdInput;
const inputs = Array.from({ length: count }, (_, id) => shapes[shape](id));
const tasks = new URL('../tasks/echo.js', import.meta.url).href;
let results: unknown[] = [];

async function burst({ run }: Runner): Promise<Figures> {
  results = await Promise.all(inputs.map((input) => run(input)));
  return {};
}

async function paced({ run }: Runner): Promise<Figures> {
  const micros: number[] = [];
  let cpuAtFirstResult: number | undefined;
  for (const input of inputs) {
    const sent = performance.now();
    results.push(await run(input));
    micros.push((performance.now() - sent) * 1000);
    cpuAtFirstResult ??= cpuMs();
    await new Promise((resolve) => setTimeout(resolve, pauseMs));
  }
  const laterCpuMs = cpuMs() - cpuAtFirstResult!;
  return { p50: percentile(micros, 0.5), p99: percentile(micros, 0.99), laterCpuMs };
}

const cpuAtStart = cpuMs();
const start = performance.now();
const runner = await openRunner(tasks, 'echo', threads, asDropIn);
const figures = await (pauseMs === undefined ? burst(runner) : paced(runner));
const totals = { wallMs: performance.now() - start, cpuMs: cpuMs() - cpuAtStart };

await runner.close();
// Imported only now, because it loads modules of Node's that a pool may need too.
(await import('../measure/cases.js')).checkDeeply(results, inputs);
report({ ...totals, ...figures });
