import { expect, test } from 'vitest';
import { cleanExit, run } from '../support/program.js';

const tasks = JSON.stringify(
  `data:text/javascript,import { parentPort } from 'node:worker_threads'; export const post = (text) => parentPort.postMessage(text);`,
);

test('messages to parentPort that nothing reads give one warning', async () => {
  const { code, stderr } = await run(`
    const pool = start({ tasks: new URL(${tasks}) });
    await pool.invokeAll('post', ['one', 'two']);
    await pool.close();`);
  expect(code).toBe(0);
  expect(stderr.match(/THREADWRIGHT_UNREAD_MESSAGE.*thread test-1 posts to parentPort/g)).toHaveLength(1);
});

test('a listener from onWorker gets them, and does not keep the process alive', async () => {
  const ended = await run(`
    const onWorker = (worker, { name, slot }) => worker.on('message', (text) => console.log(name, slot, text));
    globalThis.pool = start({ tasks: new URL(${tasks}), threadFactory: core.workerThreads({ onWorker }) });
    await pool.invokeAll('post', ['one', 'two']);`);
  expect(ended).toEqual(cleanExit('test-1 1 one\ntest-1 1 two\n'));
});

test('an onWorker that throws fails the start, and its thread is ended', async () => {
  const ended = await run(`
    function onWorker(worker) {
      // If the thread lived on, the process would too.
      worker.ref();
      throw new Error('no');
    }
    const pool = start({ threadFactory: core.workerThreads({ onWorker }) });
    await pool.submit('echo').catch((error) => console.log(error.name, error.cause.message));`);
  expect(ended).toEqual(cleanExit('ThreadStartError no\n'));
});
