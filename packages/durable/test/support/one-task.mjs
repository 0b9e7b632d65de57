// Adds a task and runs it. It prints "ran", or the first error.
import { ThreadPoolExecutor } from '@threadwright/core';
import { Backlog } from '@threadwright/durable';
import { openStore, TASKS, until } from './harness.mjs';

function fail(error) {
  console.log(String(error));
  process.exit();
}

const backlog = new Backlog(await openStore(JSON.parse(process.argv[2])));
await backlog.add('nothing').catch(fail);
const pool = new ThreadPoolExecutor({ tasks: TASKS, plugins: [backlog], onUncaughtError: fail });
await until(async () => (await backlog.size()) === 0);
await pool.close();
await backlog.close();
console.log('ran');
