import { currentThread } from '@threadwright/core/thread';
import { expect } from 'vitest';
import { blockFor, isOpen, notes, opened } from '../support/latch.mjs';
import { failureOf, range, type Subject, TASKS, testsOn } from './bench.js';

const IMPORT = `import { currentThread } from '${new URL('../../dist/thread.js', TASKS)}';`;

export function threads(subject: Subject): void {
  const it = testsOn(subject);

  it('a task module sees its thread and the options of its factory while it loads', async ({ start, writeTasks }) => {
    const tasks = writeTasks(`${IMPORT}
      import { workerData } from 'node:worker_threads';
      const { name, slot, poolName } = currentThread();
      const facts = { name, slot, poolName, workerData, argv: process.argv.slice(2), port: process.env.PORT };
      export const whileLoading = () => facts;`);
    const factory = { argv: ['--fast'], workerData: new Map([[1, 2]]), env: ({ slot }) => ({ PORT: `800${slot}` }) };
    const pool = start({ tasks, corePoolSize: 2, factory });
    await pool.prestartAllCoreThreads();
    const { argv, workerData } = factory;
    expect((await pool.broadcast('whileLoading')).sort((one, other) => one.slot - other.slot)).toEqual(
      [1, 2].map((slot) => ({ name: `test-${slot}`, slot, poolName: 'test', workerData, argv, port: `800${slot}` })),
    );
    expect(currentThread()).toBeUndefined();
  });

  it('onTearDown callbacks are awaited, latest first, past one that fails', async (bench) => {
    const journal = bench.latch();
    const tasks = bench.writeTasks(`${IMPORT}
      const { onTearDown, name } = currentThread();
      const say = (line) => note(${JSON.stringify(journal)}, name + ' ' + line);
      onTearDown(() => say('first'));
      onTearDown(() => { throw new Error('failed'); });
      onTearDown(() => new Promise(setImmediate).then(() => say('last')));`);
    const pool = bench.start({ tasks });
    await failureOf(pool.submit('exit', 1));
    await pool.submit('echo');
    await pool.close();
    expect(notes(journal)).toEqual(['test-2 last', 'test-2 first']);
    expect(bench.uncaught.splice(0)).toMatchObject([{ error: { message: 'failed' }, threadName: 'test-2' }]);
  });

  it('no two live threads share a slot, through recycling, kills and crashes', async (bench) => {
    const taken = new Set();
    const plugin = {
      onThreadStart({ slot }) {
        expect([1, 2].filter((other) => !taken.has(other))).toContain(slot);
        taken.add(slot);
      },
      onThreadExit: ({ slot }) => void taken.delete(slot),
    };
    const tasks = bench.writeTasks(
      `${IMPORT} currentThread().onTearDown(() => new Promise((r) => setTimeout(r, 50)));`,
    );
    const pool = bench.start({
      tasks,
      corePoolSize: 2,
      interruptGraceMs: 0,
      recycle: { afterTasks: 2 },
      plugins: [plugin],
    });
    await Promise.allSettled([
      pool.submit('spin', {}, { timeoutMs: 10 }),
      pool.submit('exit', 1),
      ...range(6).map(() => pool.submit('echo')),
    ]);
    await pool.close();
    expect(bench.exits.length).toBeGreaterThan(4);
  });

  it('onOutput gets what a thread prints, before the result', async ({ start }) => {
    const printed = {};
    const onOutput = (chunk, { stream, threadName }) => {
      printed[`${threadName} ${stream}`] = (printed[`${threadName} ${stream}`] ?? '') + chunk;
    };
    const pool = start({ factory: { onOutput } });
    await pool.submit('print', { lines: 2, prefix: 'out' });
    await pool.submit('print', { lines: 1, prefix: 'err', stream: 'error' });
    expect(printed).toEqual({ 'test-1 stdout': 'out0\nout1\n', 'test-1 stderr': 'err0\n' });
  });

  it('a factory that delegates keeps the options of the one that it wraps', async ({ start }) => {
    const newThread = (request) => subject.threadFactory({ recycle: { afterTasks: 1 } }).newThread(request);
    const pool = start({ threadFactory: { newThread } });
    expect([await pool.submit('threadName'), await pool.submit('threadName')]).toEqual(['test-1', 'test-2']);
  });

  // This is also the proof that the two runs of the suite on worker threads use different transports.
  if (subject.sharesMemory) {
    it('a queued task needs the owner only if its input goes by message', async ({ start, occupy, latch }) => {
      const pool = start();
      const journal = latch();
      const { release } = await occupy(pool);
      pool.execute('record', { journal, line: 'ran' });
      release();
      if (subject.inputsByMessage) blockFor(100);
      else while (!isOpen(journal)) blockFor(2);
      expect(isOpen(journal)).toBe(!subject.inputsByMessage);
      await opened(journal);
    });
  }
}
