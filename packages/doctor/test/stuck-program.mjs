import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { isMainThread } from 'node:worker_threads';
import { ThreadPoolExecutor } from '@threadwright/core';
import { dumpThreadsOnSignal, threadDump } from '@threadwright/doctor';

const pool = new ThreadPoolExecutor({ name: 'stuck', tasks: new URL('./tasks.mjs', import.meta.url) });
const latch = new Int32Array(new SharedArrayBuffer(8));
pool.execute('spin', latch);
while (Atomics.load(latch, 0) === 0) await sleep(5);

if (isMainThread) {
  dumpThreadsOnSignal({ timeoutMs: 50_000 });
  console.log('ready');
  await text(process.stdin);
} else console.log(await threadDump(pool, { timeoutMs: 50_000 }));
Atomics.store(latch, 1, 1);
await pool.close();
