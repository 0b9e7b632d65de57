import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { ThreadPoolExecutor } from '@threadwright/core';
import { callerRunsPolicy } from '@threadwright/policies';
import { ArrayQueue, LinkedQueue, SynchronousQueue } from '@threadwright/queues';
import { describe, expect, test } from 'vitest';
import { diagnose, formatFindings } from '../src/index.js';
import {
  beforeEachSample,
  during,
  hold,
  ignore,
  openAsyncPool,
  openPool,
  tasks,
  tempFolder,
  until,
} from './support.js';

const glance = (pool) => diagnose(pool, { durationMs: 20 });
const under = (pool, load) => during(load, (options) => diagnose(pool, options));

function only(code, findings) {
  expect(findings.map((finding) => finding.code)).toEqual([code]);
  return findings[0];
}

async function repeat(times, step) {
  for (let round = 0; round < times; round++) await step();
}

describe('a healthy pool has no findings', () => {
  test('unused, idle or terminated', async () => {
    const pool = openPool();
    expect(await glance(pool)).toEqual([]);
    await pool.submit('echo');
    expect(await glance()).toEqual([]);
    await pool.close();
    expect(formatFindings(await glance(pool))).toBe('No findings.');
  });

  test('under load, with a failure that its caller sees', async () => {
    const pool = openPool({ corePoolSize: 2, maximumPoolSize: 4, queue: new ArrayQueue(8) });
    const findings = await under(pool, async () => {
      await pool.invokeAll('compute', Array(100).fill(2));
      await expect(pool.submit('fail')).rejects.toThrow();
    });
    expect(findings).toEqual([]);
  });

  test('with one burst in its queue', async () => {
    const pool = openPool();
    await hold(pool);
    beforeEachSample(pool, (sample) => sample === 3 && Array.from({ length: 100 }, () => pool.execute('echo')));
    expect(await diagnose(pool, { durationMs: 100 })).toEqual([]);
  });

  test('with submitters that wait at a synchronous queue', async () => {
    const pool = openPool({ queue: new SynchronousQueue() });
    await hold(pool);
    pool.submitWhenReady('echo').catch(ignore);
    expect(await glance(pool)).toEqual([]);
  });

  test('as it drains after shutdown', async () => {
    const pool = openPool();
    const [first] = [await hold(pool), pool.submit('awaitInterrupt')];
    pool.shutdown();
    expect(await under(pool, () => Promise.all([first.future, first.open()]))).toEqual([]);
  });

  test('with tiny closures, which are not copied', async () => {
    const pool = openAsyncPool();
    expect(await under(pool, () => repeat(20_000, () => pool.submit(ignore)))).toEqual([]);
  });
});

test('threads at the maximum over an empty synchronous queue', async () => {
  const pool = openPool({ queue: new SynchronousQueue() });
  await hold(pool);
  const findings = await glance(pool);
  expect(only('saturated-handoff', findings).evidence).toContain('1 of at most 1 thread active, 0 of 0 queued');
  expect(formatFindings(findings)).toMatch(
    /^\[warning\] saturated-handoff in pool "render": .+\n {2}Evidence: .+\n {2}Remedy: .+$/,
  );
});

test('many refusals', async () => {
  const pool = openPool({ queue: new ArrayQueue(1) });
  await hold(pool);
  const findings = await under(pool, () => Array.from({ length: 21 }, () => pool.submit('echo').catch(ignore)));
  expect(only('many-refusals', findings).evidence).toContain('20 of 21 submissions');
});

test('refusals that run on the caller are a warning', async () => {
  const pool = openAsyncPool({ queue: new ArrayQueue(1), rejectionPolicy: callerRunsPolicy() });
  const findings = await under(pool, () => Promise.all(Array.from({ length: 20 }, () => pool.submit(ignore))));
  expect(only('many-refusals', findings).severity).toBe('warning');
});

test('core threads retired again and again', async () => {
  const pool = openPool({ keepAliveMs: 1, allowCoreThreadTimeOut: true, interruptGraceMs: Infinity });
  const burst = () => pool.submit('echo').then(() => until(() => pool.threads().length === 0));
  const finding = only('thread-churn', await under(pool, () => repeat(3, burst)));
  expect(finding.evidence).toContain('3 threads retired and the pool grew back 2 times');
  expect(finding.remedy).toContain('turn off allowCoreThreadTimeOut');
});

test('a backlog that grows', async () => {
  const pool = openPool();
  await hold(pool);
  beforeEachSample(pool, () => Array.from({ length: 5 }, () => pool.execute('echo')));
  expect(only('growing-backlog', await diagnose(pool, { durationMs: 100 })).evidence).toMatch(
    /from 5 to \d+ .*0 tasks completed/,
  );
});

test('a maximum made useless by an unbounded queue', async () => {
  const sizes = { corePoolSize: 2, maximumPoolSize: 8 };
  const finding = only('useless-maximum', await glance(openPool({ ...sizes, queue: new LinkedQueue() })));
  expect(finding.evidence).toContain('capacity Infinity');
  expect(await glance(openPool({ ...sizes, queue: new LinkedQueue(), growth: 'eager' }))).toEqual([]);
});

test('failures that reach no caller, also from before the watch', async () => {
  const pool = openPool();
  const findings = await under(pool, () => Promise.all([pool.execute('fail'), pool.submit('echo')]));
  expect(only('unobserved-failures', findings).evidence).toContain('RangeError: out of paper');
  expect(only('unobserved-failures', await glance(pool)).evidence).toContain('1 such failure against 2');
});

test('failures that callers swallow', async () => {
  const pool = openPool();
  const findings = await under(pool, () => repeat(8, () => pool.submit('fail').catch(ignore)));
  expect(only('failing-tasks', findings).evidence).toMatch(/8 of 8 tasks failed.*out of paper/);
});

describe('a shutdown that is stuck', () => {
  test('on a task', async () => {
    const pool = openPool();
    await hold(pool, 'spin');
    pool.shutdown();
    expect(only('stuck-shutdown', await glance(pool)).evidence).toMatch(
      /"render-1" running, in task "spin".*at innerLoop/s,
    );
  });

  test('on a plugin', async () => {
    let finish = ignore;
    const pool = openPool({ plugins: [{ terminated: () => new Promise((resolve) => (finish = resolve)) }] });
    pool.shutdown();
    expect(only('stuck-shutdown', await glance(pool)).evidence).toContain('terminated hook');
    finish();
  });

  test('on a handover', async () => {
    let finish = ignore;
    const stored = new Promise((resolve) => (finish = resolve));
    const pool = openPool({
      queue: new SynchronousQueue(),
      rejectionPolicy: { rejected: (rejection) => rejection.defer(stored) },
    });
    const { open } = await hold(pool);
    pool.execute('echo');
    pool.shutdown();
    open();
    await until(() => pool.threads().length === 0);
    expect(only('stuck-shutdown', await glance(pool)).evidence).toContain('stored elsewhere');
    finish(new Error('stored'));
  });
});

describe('pools created and never closed', () => {
  test('that are still held', async () => {
    const handleRequest = () => openPool({ name: undefined });
    const pools = Array.from({ length: 6 }, handleRequest);
    expect(only('unclosed-pools', await glance(pools[0])).evidence).toMatch(/^6 idle pools.*at handleRequest/s);
  });

  test('but not named shards', async () => {
    for (let shard = 0; shard < 6; shard++) openPool({ name: `shard-${shard}` });
    expect(await glance()).toEqual([]);
  });

  test('that become garbage, which a diagnosis, earlier or running, does not prevent', async () => {
    setFlagsFromString('--expose-gc');
    const forget = async () => {
      const pool = new ThreadPoolExecutor({ tasks, name: 'forgotten' });
      await pool.submit('echo');
      await glance(pool);
    };
    let warned = false;
    process.once('warning', () => (warned = true));
    const collect = () => until(() => runInNewContext('gc')() ?? warned);
    const finding = only('unclosed-pools', await forget().then(() => under(undefined, collect)));
    expect(finding).toMatchObject({ poolName: 'forgotten', evidence: expect.stringContaining('at forget') });
  });
});

describe('a crash loop', () => {
  test('in tasks', async () => {
    const pool = openPool();
    const findings = await under(pool, () => repeat(3, () => pool.submit('crash').catch(ignore)));
    expect(only('crash-loop', findings).evidence).toMatch(/^3 threads crashed.*ThreadCrashError/);
  });

  test.each([1, 3])('in loading, seen %i times', async (times) => {
    const broken = join(tempFolder(), 'broken.mjs');
    writeFileSync(broken, "throw new Error('no licence key');");
    const pool = openPool({ tasks: broken });
    const findings = await under(pool, () => repeat(times, () => pool.submit('echo').catch(ignore)));
    expect(only('crash-loop', findings).evidence).toMatch(/failed to start.*no licence key/);
  });
});

test('a pool whose only thread is stuck while a task waits', async () => {
  const pool = openPool();
  const impatiently = () => diagnose(pool, { durationMs: 20, stalledAfterMs: 1 });
  const { open } = await hold(pool);
  expect(await impatiently()).toEqual([]);
  pool.execute('echo');
  expect(await glance(pool)).toEqual([]);
  expect(only('stalled', await impatiently()).evidence).toMatch(/1 task waiting:\n"render-1" running, in task "block"/);
  open();
});

test.each([() => ({ queueTimeoutMs: 1 }), () => ({ signal: AbortSignal.timeout(1) })])(
  'a stall is found at once if waiting tasks time out (%#)',
  async (options) => {
    const pool = openPool();
    await hold(pool);
    const findings = await under(pool, () => pool.submit('echo', 1, options()).catch(ignore));
    expect(only('stalled', findings).evidence).toContain('1 timed out in the queue');
  },
);

test('a thrown value that is not an error stays out of the evidence', async () => {
  const pool = openAsyncPool();
  const findings = await under(pool, () => repeat(8, () => pool.submit(() => Promise.reject('secret')).catch(ignore)));
  expect(only('failing-tasks', findings).evidence).toMatch(/with a thrown string, which is not an Error$/);
});

test('threads killed for ignoring interrupts', async () => {
  const pool = openPool();
  const cancelOne = async () => {
    const { future } = await hold(pool);
    const [{ id }] = pool.threads();
    future.cancel();
    await until(() => pool.threads().every((thread) => thread.id !== id));
  };
  const findings = await under(pool, () => repeat(2, cancelOne));
  expect(findings.find(({ code }) => code === 'ignored-interrupts').evidence).toContain('2 threads were killed');
});

test('tasks too small for their copying cost', async () => {
  const pool = openPool();
  const flood = () => pool.invokeAll('echo', Array(50_000).fill(1));
  await flood();
  expect(only('tiny-tasks', await under(pool, flood)).evidence).toContain('Task "echo" ran 50000 times');
});

test('critical findings come first, each with its pool', async () => {
  openPool({ name: 'first', maximumPoolSize: 8, queue: new LinkedQueue() });
  const second = openPool({ name: 'second' });
  await hold(second);
  second.shutdown();
  expect((await glance()).map(({ poolName, severity }) => [poolName, severity])).toEqual([
    ['second', 'critical'],
    ['first', 'warning'],
  ]);
});
