import { once } from 'node:events';
import { createServer, get } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { type Group, nameOf, type Row, THREADWRIGHT } from '../harness/row.js';
import { checkDeeply } from '../measure/cases.js';
import { type ThreadwrightPool, threadwright } from '../pools/threadwright.js';
import { hashing } from './headline.js';
import { besideNearest, contender, IN_FLIGHT, type Measure } from './workloads.js';

const MICROS = 20;
/** As often as the page asks. */
const REFRESH_MS = 500;

/** The default round is shorter than one refresh. Five of them also hold a whole diagnosis, which takes two seconds. */
const ROUND_FACTOR = 5;

const work = hashing(MICROS, IN_FLIGHT);
const longWork: Measure = (pool, trial) => work(pool, { ...trial, durationMs: ROUND_FACTOR * trial.durationMs });
const bare = { ...contender(threadwright(), longWork), settings: 'no dashboard' };

/** The viewer is in this process, so its own work counts against the dashboard. */
function withDashboard(hasViewer: boolean): Measure<ThreadwrightPool> {
  return async (pool, trial) => {
    const page = (await import('@threadwright/dashboard')).dashboard();
    const server = createServer(page.handler).listen(0, '127.0.0.1');
    await once(server, 'listening');
    async function succeededOnPage(): Promise<number> {
      const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/?call=state`;
      const [response] = await once(get(url), 'response');
      const { shown } = (await json(response)) as { shown: { tasks: { succeeded: number }[] } };
      return shown.tasks[0]?.succeeded ?? 0;
    }
    const completed = () => pool.executor.stats().completedTaskCount;

    if (hasViewer) await succeededOnPage();
    const before = completed();
    const viewer = hasViewer ? setInterval(succeededOnPage, REFRESH_MS) : undefined;
    const figures = await longWork(pool, trial);
    clearInterval(viewer);
    // A dashboard that is silently off would cost nothing.
    checkDeeply(await succeededOnPage(), hasViewer ? completed() - before : 0);
    server.close();
    await page.close();
    return figures;
  };
}

function dashboardRow(id: string, title: string, hasViewer: boolean): Row {
  const row = besideNearest(id, title, contender(threadwright(), withDashboard(hasViewer)), work);
  return {
    ...row,
    contenders: [bare, ...row.contenders],
    cpuMicros: MICROS,
    heat: 'cpu-20us',
    remark(medianOf) {
      const [mounted, without] = [medianOf(THREADWRIGHT), medianOf(nameOf(bare))];
      if (!mounted || !without) return undefined;
      return `${((100 * mounted.perSecond!) / without.perSecond!).toFixed(1)}% of the rate with no dashboard`;
    },
  };
}

export const dashboard: Group = {
  id: 'dashboard',
  title: 'The dashboard, with tasks of 20 µs; peers run with none',
  rows: [
    dashboardRow('dashboard-unviewed', 'mounted, with no viewer', false),
    dashboardRow('dashboard-viewed', 'with a viewer', true),
  ],
};
