import { execFile } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';

/** The messages of the unhandled rejections in a process of its own, which runs the built package until it exits. */
async function reportsOf(script) {
  const program = `
    import { AsyncPoolExecutor } from '@threadwright/core';
    import { SynchronousQueue } from '@threadwright/queues';
    import { CompletableFuture } from '@threadwright/future';
    const reports = [];
    process.on('unhandledRejection', (error) => reports.push(error.code ?? error.message));
    process.on('exit', () => console.log(JSON.stringify(reports)));
    const source = new CompletableFuture();
    const fail = () => source.completeExceptionally(new Error('lost'));
    ${script}`;
  const cwd = fileURLToPath(new URL('..', import.meta.url));
  const { stdout } = await promisify(execFile)(process.execPath, ['--input-type=module', '-e', program], { cwd });
  return JSON.parse(stdout);
}

const poolOfOne = (policy) => `
  const pool = new AsyncPoolExecutor({ maximumPoolSize: 1, queue: new SynchronousQueue(), rejectionPolicy: ${policy} });
  const run = () => CompletableFuture.runAsync(pool, async () => {});`;
const fullPool = (policy) => `${poolOfOne(policy)} for (const turn of [1, 2]) run().thenRun(String);`;
const allOfDiscards = (last) => `${poolOfOne('{ rejected() {} }')} CompletableFuture.allOf(run(), run(), ${last});`;
const cycle = 'const first = source.thenCompose(() => second); const second = first.thenApply(String);';

test.each([
  ['a cycle', `${cycle} source.complete()`, ['A stage returned its own future, or one that waits for it']],
  ['a lone failure', 'fail()', ['lost']],
  ['a chain', 'source.thenApply(String).whenComplete(String).thenRun(String); fail()', ['lost']],
  ['a chain added after the failure', 'fail(); source.thenApply(String).thenApply(String)', ['lost']],
  ['two branches', 'source.thenApply(String); source.thenRun(String); fail()', ['lost']],
  ['an open branch beside a handled one', 'source.exceptionally(String); source.thenRun(String); fail()', ['lost']],
  ['a rejected promise', 'CompletableFuture.from(Promise.reject(new Error("lost"))).thenRun(String)', ['lost']],
  ['a failure in completeAsync', 'source.completeAsync(() => { throw new Error("lost"); })', ['lost']],
  ['a failure that beats completeAsync', 'source.thenRun(String).completeAsync(String); fail()', ['lost']],
  ['a failure behind a copy', 'source.copy(); fail()', ['lost']],
  ['a timeout', 'source.orTimeout(1)', ['ERR_THREADWRIGHT_TIMEOUT']],
  [
    'a clean-up that fails after a cancellation',
    'source.whenComplete(JSON.parse); source.cancel()',
    ['ERR_THREADWRIGHT_CANCELLED'],
  ],
  ['a failure behind a discard', `${allOfDiscards('source')} fail()`, ['ERR_THREADWRIGHT_REJECTED']],
  ['a refusal', fullPool('undefined'), ['ERR_THREADWRIGHT_REJECTED']],
])('%s is reported once', async (_, script, expected) => {
  expect(await reportsOf(script)).toEqual(expected);
});

test.each([
  ['a handled chain', 'source.thenApply(String).handle(String); fail()'],
  ['a failure awaited some microtasks later', 'fail(); await 0; await 0; try { await source; } catch {}'],
  ['a failure read by getNow', 'fail(); try { source.getNow(); } catch {}'],
  ['a cycle handled before it closes', `${cycle} first.handle(String); source.complete()`],
  ['a cycle handled after it closes', `${cycle} source.complete(); second.handle(String)`],
  ['a failure read by exceptionNow', 'fail(); source.exceptionNow()'],
  ['a cancelled chain', 'source.thenApply(String).thenRun(String); source.cancel()'],
  ['a discarded task', fullPool('{ rejected() {} }')],
  ['one discard behind another', allOfDiscards('run()')],
  ['a timeout that was not needed', 'source.orTimeout(1e9).complete(1)'],
])('%s is not reported', async (_, script) => {
  expect(await reportsOf(script)).toEqual([]);
});
