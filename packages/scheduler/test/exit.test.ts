import { expect, test } from 'vitest';
import { project } from '../../../test/support/project.js';

async function outputOf(script) {
  const main = `import { AsyncPoolExecutor, shutdownOnSignals } from '@threadwright/core';
    import { Scheduler } from '@threadwright/scheduler';
    process.on('unhandledRejection', (error) => console.log('unhandled', error.message));
    const pool = new AsyncPoolExecutor();
    const [held, daemon] = [new Scheduler(pool), new Scheduler(pool, { daemon: true })];
    const say = () => console.log('ran');
    ${script}`;
  return (await project({ 'main.js': main }).run(['main.js'])).stdout.trim();
}

test.each([
  ['waits for a delayed task', 'held.schedule(say, { delayMs: 30 })', 'ran'],
  ['does not wait for a cancelled one', 'held.schedule(say, { delayMs: 1e9 }).cancel()', ''],
  ['does not wait for a daemon', 'daemon.scheduleAtFixedRate(say, { periodMs: 1e9 })', 'ran'],
  ['waits for a daemon that it closes', 'daemon.schedule(say, { delayMs: 30 }); await daemon.close()', 'ran'],
  [
    'ends on a signal that shuts the pool down',
    `shutdownOnSignals(pool, { exitDelayMs: Infinity });
    held.scheduleAtFixedRate(() => process.kill(process.pid), { periodMs: 1e9 })`,
    '',
  ],
  [
    'hears of a failure that nobody observes',
    'held.schedule(() => Promise.reject(new Error("lost")), { delayMs: 0 })',
    'unhandled lost',
  ],
])('a process %s', async (_, script, expected) => {
  expect(await outputOf(script)).toBe(expected);
});
