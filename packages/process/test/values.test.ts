import { createSecretKey, randomFillSync } from 'node:crypto';
import { expect, test } from 'vitest';
import { startPool } from './pools.js';

const refusal = (pattern) => ({ name: 'DataCloneError', message: expect.stringMatching(pattern) });

test.each([
  ['SharedArrayBuffer', () => new SharedArrayBuffer(8)],
  ['SharedArrayBuffer', () => Buffer.from(new SharedArrayBuffer(8))],
  ['shared memory', () => new Uint8Array(new SharedArrayBuffer(8, { maxByteLength: 16 }))],
  ['Blob', () => new Blob(['text'])],
  ['SecretKeyObject', () => createSecretKey(Buffer.alloc(16))],
  ['CryptoKey', () => crypto.subtle.generateKey({ name: 'AES-GCM', length: 128 }, true, ['encrypt'])],
  ['Module', () => new WebAssembly.Module(Uint8Array.of(0, 97, 115, 109, 1, 0, 0, 0))],
])('an input that holds a %s fails that task alone', async (name, make) => {
  const pool = startPool();
  const pid = await pool.submit('pid');
  const input = { list: [new Map([[1, await make()]])] };
  await expect(pool.submit('echo', input)).rejects.toMatchObject(
    refusal(`input of task "echo".*${name} cannot be sent to another process`),
  );
  expect(await pool.submit('pid')).toBe(pid);
});

test('a transferred port fails its task', async () => {
  const { port1, port2 } = new MessageChannel();
  await expect(startPool().submit('echo', port1, { transfer: [port1] })).rejects.toMatchObject(refusal('MessagePort'));
  port2.close();
});

test.each(['sharedMemory', 'blob'])('a result of %s fails that task alone', async (task) => {
  const pool = startPool();
  const pid = await pool.submit('pid');
  await expect(pool.submit(task)).rejects.toMatchObject(refusal(`result of task "${task}"`));
  await expect(pool.broadcast(task)).rejects.toMatchObject(refusal(`result of task "${task}"`));
  expect(await pool.submit('pid')).toBe(pid);
});

test.each(['before', 'after'])(
  'a broadcast of shared memory %s the first task fails, and the pool goes on',
  async (when) => {
    const pool = startPool();
    if (when === 'after') await pool.submit('pid');
    await expect(pool.broadcast('echo', new SharedArrayBuffer(8))).rejects.toMatchObject(refusal('SharedArrayBuffer'));
    expect(await pool.submit('echo', 1)).toBe(1);
  },
);

test.each(['throwBlob', 'throwBlobLater'])('an error that holds a Blob is still told, from %s', async (task) => {
  await expect(startPool().submit(task)).rejects.toThrow('upload failed');
});

test('large strings and resizable buffers arrive unchanged', async () => {
  const input = {
    latin1: 'é'.repeat(300_000),
    loneSurrogates: '\ud800a'.repeat(300_000),
    resizable: randomFillSync(new Uint8Array(new ArrayBuffer(300_000, { maxByteLength: 400_000 }))).buffer,
  };
  const { resizable, ...strings } = await startPool().submit('echo', input);
  expect(strings.latin1 === input.latin1 && strings.loneSurrogates === input.loneSurrogates).toBe(true);
  expect(resizable.maxByteLength).toBe(400_000);
  expect(Buffer.from(resizable).equals(Buffer.from(input.resizable))).toBe(true);
});

test('256 MiB go there and back', async () => {
  const input = Buffer.alloc(256 * 2 ** 20, randomFillSync(Buffer.alloc(65_521)));
  expect((await startPool().submit('echo', input)).equals(input)).toBe(true);
});
