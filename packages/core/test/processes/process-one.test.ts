import { spawnSync } from 'node:child_process';
import { createRequire } from 'node:module';
import { describe, expect, it } from 'vitest';
import { project } from '../../../../test/support/project.js';

/** Makes a program process 1 of a namespace of its own, as a container does. */
const UNSHARE = ['--user', '--map-root-user', '--pid', '--fork', '--kill-child'];
const url = (path) => JSON.stringify(new URL(path, import.meta.url));

function runAsProcessOne(body) {
  const program = project({
    'main.js': `import { shutdownOnSignals, ThreadPoolExecutor } from '@threadwright/core';
      import { opened } from ${url('../support/latch.mjs')};
      const pool = new ThreadPoolExecutor({ tasks: ${url('../support/tasks.mjs')}, interruptGraceMs: 0 });
      const latches = { started: 'started', release: 'release' };
      setInterval(() => {}, 1000);
      ${body}`,
  });
  return program.start(['-c', 'ulimit -c 0; exec unshare "$@"', 'sh', ...UNSHARE, process.execPath, 'main.js'], {
    command: 'sh',
  }).ended;
}

describe.runIf(spawnSync('unshare', [...UNSHARE, 'true']).status === 0)('shutdownOnSignals ends process 1', () => {
  it.each([
    ['SIGTERM', 143],
    ['SIGINT', 130],
  ])('on %s', async (signal, code) => {
    const body = `shutdownOnSignals(pool, { exitDelayMs: 0 }); process.kill(1, '${signal}');`;
    expect(await runAsProcessOne(body)).toMatchObject({ code, stderr: '' });
  });

  it('through signal-exit', async () => {
    const ended = await runAsProcessOne(`
      const { onExit } = await import(${JSON.stringify(createRequire(import.meta.url).resolve('signal-exit'))});
      onExit(() => console.log('cleaned up'));
      shutdownOnSignals(pool, { exitDelayMs: 0 });
      process.kill(1, 'SIGTERM');`);
    expect(ended).toMatchObject({ code: 143, stdout: 'cleaned up\n' });
  });

  it('on a second signal', async () => {
    const ended = await runAsProcessOne(`
      shutdownOnSignals(pool, { timeoutMs: Infinity });
      pool.use({ onShutdown: () => process.kill(1, 'SIGINT') });
      pool.execute('spin', latches);
      await opened(latches.started);
      process.kill(1, 'SIGTERM');`);
    expect(ended).toMatchObject({ code: 130, stderr: expect.stringContaining('second signal') });
  });

  it('with a thread that is stuck in native code', async () => {
    const { code, stderr } = await runAsProcessOne(`
      shutdownOnSignals(pool, { timeoutMs: 0, forceTimeoutMs: 50, exitDelayMs: 0 });
      pool.execute('nativeCall', latches);
      await opened(latches.started);
      process.kill(1, 'SIGTERM');`);
    expect(code).not.toBe(0);
    expect(stderr).toContain('did not terminate: stuck');
  });
});
