// A process with a pool and a backlog, for tests to kill. Its one argument is JSON.
import { appendFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { ThreadPoolExecutor } from '@threadwright/core';
import { Backlog, BackloggedError, BacklogStoreError } from '@threadwright/durable';
import { openStore, TASKS } from './harness.mjs';

const { store, options, threads = 2, load } = JSON.parse(process.argv[2]);
const backlog = new Backlog(await openStore(store), options);
const pool = new ThreadPoolExecutor({
  tasks: TASKS,
  corePoolSize: threads,
  rejectionPolicy: backlog.policy,
  plugins: [backlog],
  onUncaughtError: (error) => process.send({ error: error.message }),
});
let adding = true;
process.on('disconnect', () => process.exit(1));

/** True if the backlog acknowledged the task. */
async function storeOne(input, directly) {
  try {
    await (directly ? backlog.add('work', input) : pool.submit('work', input));
    return directly;
  } catch (error) {
    if (error instanceof BackloggedError) return true;
    if (error instanceof BacklogStoreError) return false;
    throw error;
  }
}

async function produce(lane, { log, acknowledgements, prefix, pauseMs }) {
  for (let count = 0; adding; count++) {
    const input = { log, label: `${prefix}-${lane}-${count}` };
    if (await storeOne(input, lane % 2 === 0)) appendFileSync(acknowledgements, `${JSON.stringify(input.label)}\n`);
    await sleep(pauseMs);
  }
}

if (load) {
  pool.reconfigure({ queueCapacity: 1 });
  const lanes = Array.from({ length: 8 }, (_, lane) => produce(lane, load));
  process.once('message', async () => {
    adding = false;
    await Promise.all(lanes);
    process.send({ stoppedAdding: true });
  });
}
process.send({ ready: true });
