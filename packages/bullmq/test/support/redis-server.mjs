import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

export const hasRedis = () => spawnSync('redis-server', ['--version']).status === 0;

/** Starts a redis-server of its own on a free loopback port, with the append-only file on. */
export async function startRedis({ appendfsync = 'always', password } = {}) {
  const directory = mkdtempSync(join(tmpdir(), 'redis-'));
  const probe = createServer().listen(0, '127.0.0.1');
  await once(probe, 'listening');
  const { port } = probe.address();
  await once(probe.close(), 'close');
  const settings = {
    bind: '127.0.0.1',
    port,
    dir: directory,
    save: '',
    appendonly: 'yes',
    appendfsync,
    requirepass: password ?? '',
  };
  let child;
  let exited;

  const redis = {
    connection: { host: '127.0.0.1', port },
    start() {
      const flags = Object.entries(settings).flatMap(([name, value]) => [`--${name}`, String(value)]);
      child = spawn('redis-server', flags, { stdio: ['ignore', 'pipe', 'inherit'] });
      exited = once(child, 'exit');
      let output = '';
      return new Promise((resolve, reject) => {
        child.stdout.on('data', (chunk) => {
          output += chunk;
          if (output.includes('Ready to accept connections')) resolve();
        });
        exited.then(() => reject(new Error(`redis-server did not start:\n${output}`)), reject);
      });
    },
    signal: (name) => child.kill(name),
    async kill() {
      child.kill('SIGKILL');
      await exited;
    },
    async remove() {
      await redis.kill();
      process.off('exit', killNow);
      rmSync(directory, { recursive: true });
    },
  };
  const killNow = () => child.kill('SIGKILL');
  process.on('exit', killNow);
  await redis.start();
  return redis;
}

/** Describes a store for `openStore`. */
export const onRedis = (options) => ({
  module: new URL('../../dist/index.js', import.meta.url).href,
  factory: 'bullmqStore',
  argument: options,
});
