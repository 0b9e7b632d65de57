import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Backlog } from '@threadwright/durable';
import fc from 'fast-check';
import { audit, local, makeDirectory, openStore, startService, until } from './harness.mjs';

/** Two processes add and run tasks on one local store. Each round kills one of them, or both, and starts it again. */
export async function killRounds({ rounds, seed }) {
  const directory = makeDirectory();
  const store = local(join(directory, 'store'));
  const files = { log: join(directory, 'log'), acknowledgements: join(directory, 'acknowledgements') };
  // However often a task is caught in a kill, it has to run in the end.
  const options = { maxAttempts: 1_000 };
  const all = [];
  const start = (load) => all[all.push(startService({ store, options, load })) - 1];
  const startLoaded = () => start({ ...files, prefix: all.length, pauseMs: 1 });
  const backlog = new Backlog(await openStore(store));
  try {
    const services = [startLoaded(), startLoaded()];
    const round = fc.record({ afterMs: fc.nat(600), victims: fc.constantFrom([0], [1], [0, 1]) });
    for (const { afterMs, victims } of fc.sample(round, { numRuns: rounds, seed, unbiased: true })) {
      await Promise.all(services.map((service) => service.ready));
      await sleep(afterMs);
      await Promise.all(victims.map((victim) => services[victim].kill()));
      for (const victim of victims) services[victim] = startLoaded();
    }
    await Promise.all(services.map((service) => service.kill()));
    start();
    await until(async () => (await backlog.size()) === 0, 600_000);
    return {
      ...audit(files),
      deadLetters: (await backlog.deadLetters()).length,
      errors: all.flatMap((service) => service.errors),
    };
  } finally {
    await Promise.allSettled(all.map((service) => service.kill()));
    await backlog.close();
    rmSync(directory, { recursive: true });
  }
}
