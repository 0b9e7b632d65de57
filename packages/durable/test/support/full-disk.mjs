// Fills a small disk, uses a store on it, and prints what happened as JSON.
import { rmSync, statSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ThreadPoolExecutor } from '@threadwright/core';
import { Backlog, BacklogStoreError, localStore } from '@threadwright/durable';
import { TASKS, until } from './harness.mjs';

const [directory, story, recordBytes] = process.argv.slice(2);
const filler = join(directory, 'filler');
const open = () => new Backlog(localStore(join(directory, 'store')), { maxAttempts: 2, backoffMs: 300 });
const add = (backlog) => backlog.add(story === 'fail' ? 'throwInput' : 'nothing', 'x'.repeat(recordBytes));

function fillDisk() {
  try {
    writeFileSync(filler, Buffer.alloc(8 * 2 ** 20));
  } catch (error) {
    if (error.code !== 'ENOSPC' && error.code !== 'EFBIG') throw error;
  }
}

async function create() {
  const backlog = open();
  const refusals = [];
  for (const freeKib of [0, 4, 72, 96, 400]) {
    fillDisk();
    truncateSync(filler, Math.max(0, statSync(filler).size - freeKib * 1024));
    refusals.push(await add(backlog).catch(String));
  }
  rmSync(filler);
  return { refusals, takesMore: Boolean(await add(backlog)) };
}

async function fillAndDrain() {
  const producer = open();
  let refusal;
  for (const together of [50, 1]) {
    refusal = undefined;
    while (!refusal)
      await Promise.all(
        Array.from({ length: together }, () => add(producer).catch((error) => (refusal = String(error)))),
      );
  }
  await producer.close();
  fillDisk();

  const backlog = open();
  const storeErrors = [];
  const onUncaughtError = (error) => error instanceof BacklogStoreError && storeErrors.push(error.message);
  const pool = new ThreadPoolExecutor({ tasks: TASKS, corePoolSize: 2, plugins: [backlog], onUncaughtError });
  await until(async () => storeErrors.length > 0 || (await backlog.size()) === 0);
  await pool.close();
  const left = await backlog.size();
  await Promise.all((await backlog.deadLetters({ limit: 100_000 })).map(({ id }) => backlog.removeDeadLetter(id)));
  return { refusal, left, storeErrors, takesMore: Boolean(await add(backlog)) };
}

console.log(JSON.stringify(await (story === 'create' ? create() : fillAndDrain())));
