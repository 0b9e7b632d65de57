import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Backlog } from '@threadwright/durable';
import {
  audit,
  makeDirectory,
  openStore,
  readLines,
  startService,
  until,
} from '../../../durable/test/support/harness.mjs';
import { onRedis, startRedis } from './redis-server.mjs';

/** Three processes add and run tasks on one Redis. Each round kills one of them, and then Redis, and starts both again. */
export async function threeProcesses({ rounds, outageMs }) {
  const redis = await startRedis();
  const directory = makeDirectory();
  const store = onRedis({ connection: redis.connection, lockMs: 2_000, timeoutMs: 1_000 });
  const files = { log: join(directory, 'log'), acknowledgements: join(directory, 'acknowledgements') };
  const all = [];
  const start = () => {
    const load = { ...files, prefix: all.length, pauseMs: 20 };
    return all[all.push(startService({ store, options: { maxAttempts: 1_000 }, load })) - 1];
  };
  /** Waits until each of the services has run more tasks from the store, which shows that it has resumed. */
  async function allWork(services) {
    const from = readLines(files.log).length;
    await until(async () => {
      await sleep(200);
      const recent = readLines(files.log).slice(from);
      return services.every(({ child }) => recent.filter(({ id, pid }) => id && pid === child.pid).length >= 50);
    });
  }

  const backlog = new Backlog(await openStore(store));
  try {
    const services = [start(), start(), start()];
    await allWork(services);
    for (let round = 0; round < rounds; round++) {
      await services[round % 3].kill();
      await redis.kill();
      services[round % 3] = start();
      await sleep(outageMs);
      await redis.start();
      await allWork(services);
    }
    await Promise.all(services.map((service) => service.stopAdding()));
    await until(async () => (await backlog.size()) === 0, 600_000);
    await Promise.all(services.map((service) => service.kill()));
    return { ...audit(files), deadLetters: (await backlog.deadLetters()).length };
  } finally {
    await Promise.allSettled(all.map((service) => service.kill()));
    await backlog.close();
    await redis.remove();
    rmSync(directory, { recursive: true });
  }
}
