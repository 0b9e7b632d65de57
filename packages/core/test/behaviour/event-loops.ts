import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from 'vitest';
import { open, opened } from '../support/latch.mjs';
import { range, type Subject, testsOn } from './bench.js';

/** A starved event loop cannot time a test out, so each flood gives up by itself. */
const GIVE_UP_MS = 20_000;

/** Each keeps the pool busy for as long as `goesOn()`, and never yields to the event loop by itself. */
const FLOODS = {
  async 'one task at a time'(pool, goesOn) {
    while (goesOn()) await pool.submit('echo', 1);
  },
  'many tasks in flight': (pool, goesOn) =>
    Promise.all(range(2000).map(() => FLOODS['one task at a time'](pool, goesOn))),
  'async tasks': (pool, goesOn) =>
    Promise.all(
      range(100).map(async () => {
        while (goesOn()) await pool.submit('echoAsync');
      }),
    ),
  async submitWhenReady(pool, goesOn) {
    pool.reconfigure({ queueCapacity: 64 });
    while (goesOn()) await pool.submitWhenReady('echo', 1);
  },
  async map(pool, goesOn) {
    function* inputs() {
      while (goesOn()) yield 1;
    }
    for await (const _ of pool.map('echo', inputs()));
  },
  async stream(pool, goesOn) {
    for await (const _ of pool.stream('count', {})) if (!goesOn()) break;
  },
};

async function echoThrough(port) {
  const socket = connect(port, '127.0.0.1').end('ping');
  return (await socket.toArray()).join('');
}

export function eventLoops(subject: Subject): void {
  const it = testsOn(subject);

  it("an idle thread's timers and sockets work", async ({ start, latch }) => {
    const pool = start();
    const ticked = latch();
    await pool.submit('startTicking', ticked);
    await opened(ticked);
    expect(await echoThrough(await pool.submit('serveEcho'))).toBe('ping');
  });

  for (const [kind, flood] of Object.entries(FLOODS)) {
    it(`timers and sockets work, in thread and owner, under a flood: ${kind}`, async ({ start, latch }) => {
      const pool = start();
      const [ticked, armed] = [latch(), latch()];
      const threadPort = await pool.submit('serveEcho');
      await pool.submit('relay', { from: armed, to: ticked });
      const server = createServer((socket) => socket.pipe(socket)).listen(0, '127.0.0.1');
      await once(server, 'listening');

      const deadline = performance.now() + GIVE_UP_MS;
      let rounds = 0;
      let answers: string[] | undefined;
      const flooding = flood(pool, () => ++rounds > 0 && answers === undefined && performance.now() < deadline);
      while (rounds < 3000 && performance.now() < deadline) await sleep(1);
      open(armed);
      await opened(ticked);
      answers = await Promise.all([echoThrough(threadPort), echoThrough(server.address().port)]);
      const floodWasStillOn = performance.now() < deadline;
      await flooding;
      server.close();
      expect([answers, floodWasStillOn]).toEqual([['ping', 'ping'], true]);
    });
  }
}
