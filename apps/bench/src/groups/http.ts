import { readFileSync } from 'node:fs';
import { figure } from '../harness/markdown.js';
import { programsOf, type Start, starter } from '../harness/program.js';
import { type Figures, type Group, type Metric, NO_POOL, THREADWRIGHT, type Trial } from '../harness/row.js';
import { check } from '../measure/cases.js';
import { type Load, wrk } from '../measure/wrk.js';
import { shortlist } from '../pools/peers.js';
import { threadwright } from '../pools/threadwright.js';

const RATE: Metric = { key: 'perSecond', unit: 'requests/s', better: 'higher' };
const P99: Metric = { key: 'p99', unit: 'µs at p99', better: 'lower' };
const CPU: Metric = { key: 'cpuMicros', unit: 'µs of CPU a request', better: 'lower' };

const FULL: Load = { connections: 32 };

/** Real Markdown that the lockfile pins: prose, lists and code, from a few lines to a few pages. */
function readDocuments(): string[] {
  const readme = readFileSync(new URL('README.md', import.meta.resolve('ioredis/package.json')), 'utf8');
  return readme.split(/^(?=#{1,3} )/m);
}

/** Warms a server up at full load, measures it at `load`, and then checks every document's page. */
async function serve(start: Start, { durationMs }: Trial, load: Load): Promise<Figures> {
  const documents = readDocuments();
  // wrk takes whole seconds.
  const seconds = Math.ceil((5 * durationMs) / 1000);
  const server = start('server', documents);
  try {
    const origin = `http://127.0.0.1:${(await server.nextReport()).port}`;
    await wrk(origin, documents.length, FULL, seconds);
    const before = await server.ask();
    const served = await wrk(origin, documents.length, load, seconds);
    const cpuMs = (await server.ask()).cpuMs! - before.cpuMs!;

    const { render } = await import('@threadwright/example/render');
    const pages = await Promise.all(documents.map(async (_, index) => (await fetch(`${origin}/${index}`)).text()));
    for (const [index, page] of pages.entries()) check(page, render(documents[index]!));
    return { ...served, cpuMicros: (cpuMs * 1000) / served.requests };
  } finally {
    await server.stop();
  }
}

let capacity: Promise<Figures> | undefined;

/** Half of what the server can do with no pool. It is found once, so that every contender is offered the same. */
async function halfLoad(trial: Trial): Promise<Load> {
  // The first to ask may be a heat, which is too short for this.
  capacity ??= serve(starter(NO_POOL, trial), { ...trial, durationMs: Math.max(trial.durationMs, 400) }, FULL);
  return { ...FULL, perSecond: (await capacity).perSecond! / 2 };
}

function under(level: string, title: string, metrics: Metric[], loadOf: (trial: Trial) => Load | Promise<Load>): Group {
  const id = `http-${level}`;
  const setups = [threadwright(), ...shortlist, { library: NO_POOL }];
  return {
    id,
    title: `An HTTP server that renders Markdown, at ${level} load (needs wrk)`,
    rows: [
      {
        id,
        title,
        metrics,
        startsPrograms: true,
        usualBest: 'piscina (recordTiming: false, concurrentTasksPerWorker: 1024)',
        contenders: programsOf(setups, async (start, trial) => serve(start, trial, await loadOf(trial))),
        remark(medianOf) {
          const own = medianOf(THREADWRIGHT);
          return own && `Threadwright answers ${figure(own.perSecond)} a second, in a median of ${figure(own.p50)} µs`;
        },
      },
    ],
  };
}

/** A group for each load, since each takes about a minute. Below full load the rate is the client's, and is not compared. */
export const http: readonly Group[] = [
  under('light', 'about 300 requests a second', [P99, CPU], () => ({ connections: 8, perSecond: 300 })),
  under('half', 'half the rate of a server with no pool', [P99, CPU], halfLoad),
  under('full', '32 connections that never pause', [RATE, P99, CPU], () => FULL),
];
