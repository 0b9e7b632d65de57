import { expect, it } from 'vitest';
import { run } from '../support/program.js';

const queues = JSON.stringify(new URL('../../../queues/dist/index.js', import.meta.url));

/**
 * Submits once in each of the deepest frames of a full stack, so that the overflow strikes at every call of a submission
 * in turn. Each task must then give its own result or a RangeError, and the pool must be as good as new.
 */
const sweep = ({ pool, submit, warm }) => `
  import assert from 'node:assert/strict';
  import { ArrayQueue, PriorityQueue } from ${queues};
  const FRAMES = 1500;
  const pool = ${pool};
  const submit = ${submit};
  if (${warm}) await Promise.all(Array.from({ length: 200 }, (_, id) => submit(id)));
  const futures = new Array(FRAMES).fill(undefined);
  function descend() {
    let height = 0;
    try { height = descend() + 1; } catch {}
    try { if (height < FRAMES) futures[height] = submit(height); } catch {}
    return height;
  }
  descend();
  const outcomes = await Promise.allSettled(futures);
  const ran = outcomes.filter((outcome, id) => futures[id] !== undefined && outcome.status === 'fulfilled');
  outcomes.forEach((outcome, id) => {
    if (outcome.status === 'rejected') assert.match(String(outcome.reason), /RangeError/);
    else if (futures[id] !== undefined) assert.equal(outcome.value.id, id);
  });
  assert.ok(ran.length > 0 && ran.length < FRAMES, 'the sweep must cross from failing to working');
  assert.equal((await submit(-1)).id, -1);
  if (pool.hasThreads) assert.match(await pool.submit('threadName'), /^test-/);
  await pool.close();
  const { activeCount, queueSize, queuedBytes, waitingCount } = pool.stats();
  assert.deepEqual([activeCount, queueSize, queuedBytes, waitingCount], [0, 0, 0, 0]);
  console.log('sound');`;

const threads = (options = '') => `start({ corePoolSize: 2, ${options} })`;
const echo = (options = 'undefined', more = '') => `(id) => pool.submit('echo', { id, ${more} }, ${options})`;

const cases = Object.entries({
  'a plain task': { pool: threads(), submit: echo() },
  'a priority queue': { pool: threads('queue: new PriorityQueue()'), submit: echo('{ priority: id % 5 }') },
  'a priority for each task': {
    pool: threads('queue: new PriorityQueue()'),
    submit: echo('{ priority: id * 37 % 1009 }'),
  },
  'a growing pool': {
    pool: threads("maximumPoolSize: 4, growth: 'eager', queue: new ArrayQueue(9999)"),
    submit: echo(),
  },
  'an input that goes by message': { pool: threads(), submit: echo('undefined', 'shared: new SharedArrayBuffer(4)') },
  'a signal and deadlines': {
    pool: threads(),
    submit: echo('{ signal: new AbortController().signal, timeoutMs: 1e6, queueTimeoutMs: 1e6 }'),
  },
  'an orderKey': { pool: threads(), submit: echo('{ orderKey: id % 3 }') },
  'a threadKey': { pool: threads(), submit: echo('{ threadKey: id % 3 }') },
  hooks: { pool: threads('plugins: [{ onSubmit() {}, afterExecute() {} }], onUncaughtError() {}'), submit: echo() },
  closures: { pool: 'new core.AsyncPoolExecutor({ corePoolSize: 2 })', submit: '(id) => pool.submit(() => ({ id }))' },
});

it.each(cases.flatMap(([name, options]) => [false, true].map((warm) => ({ name, warm, ...options }))))(
  'a stack overflow inside submit loses nothing: $name, warm $warm',
  async (options) => {
    const { code, stdout, stderr } = await run(sweep(options));
    expect([code, stdout], stderr).toEqual([0, 'sound\n']);
  },
);
