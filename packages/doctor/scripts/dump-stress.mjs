// Takes thread dumps of a pool whose threads keep starting, exiting, crashing, running out of memory,
// being recycled and being killed.
// Usage, once the packages are built: node scripts/dump-stress.mjs [dumps = 20000] [dumps at a time = 1]
import { setImmediate as nextTurn } from 'node:timers/promises';
import { ThreadPoolExecutor, workerThreads } from '@threadwright/core';
import { threadDump } from '@threadwright/doctor';

const [dumpCount = 20_000, overlap = 1] = process.argv.slice(2).map(Number);
const totals = { dumps: 0, stacks: 0, unavailable: {}, threadExits: {} };
const tally = (counts, key) => (counts[key] = (counts[key] ?? 0) + 1);

const QUICK_ENDINGS = ['exit', 'throwUncaught', 'spin', 'finish'];
const ENDINGS = [...QUICK_ENDINGS, 'exhaustHeap', ...QUICK_ENDINGS, ...QUICK_ENDINGS];
let rounds = 0;
const isOver = () => totals.dumps >= dumpCount && rounds >= ENDINGS.length;

const pool = new ThreadPoolExecutor({
  tasks: new URL('./dump-stress-tasks.mjs', import.meta.url),
  corePoolSize: 2,
  interruptGraceMs: 0,
  threadFactory: workerThreads({
    recycle: { afterTasks: 1 },
    resourceLimits: { maxOldGenerationSizeMb: 16, maxYoungGenerationSizeMb: 3 },
  }),
  plugins: [{ onThreadExit: (_thread, { reason }) => tally(totals.threadExits, reason) }],
  onUncaughtError() {},
});

/** Every task costs its thread's life. The random delays spread the deaths over all the steps of a dump. */
async function endThreads() {
  while (!isOver()) {
    const name = ENDINGS[rounds++ % ENDINGS.length];
    const delayMs = Math.random() * 20;
    await pool.submit(name, delayMs, name === 'spin' ? { timeoutMs: 1 + delayMs } : {}).catch(() => {});
  }
}

async function takeDumps() {
  while (!isOver()) {
    const { pools } = await threadDump(pool);
    totals.dumps++;
    for (const { stack, unavailable } of pools[0].threads) {
      if (stack === undefined) tally(totals.unavailable, unavailable);
      else totals.stacks++;
    }
    await nextTurn();
  }
}

await Promise.all([endThreads(), endThreads(), ...Array.from({ length: overlap }, takeDumps)]);
await pool.close();
console.log(JSON.stringify(totals));
