import { execFile, spawnSync } from 'node:child_process';
import { rmSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { describe, expect, onTestFinished, test } from 'vitest';
import { makeDirectory } from './support/harness.mjs';

const PROGRAM = fileURLToPath(new URL('./support/full-disk.mjs', import.meta.url));
const MOUNT = 'mount -t tmpfs -o size=2m tmpfs "$0" && exec "$@"';

/** The arguments with which `unshare` can give a process a small disk of its own here, if there are any. */
const unshare = [['-m'], ['-rm']].find((flags) => {
  const directory = makeDirectory();
  const { status } = spawnSync('unshare', [...flags, 'sh', '-c', MOUNT, directory, 'true']);
  rmSync(directory, { recursive: true });
  return status === 0;
});

async function run(story, recordBytes, isSmallDisk) {
  const directory = makeDirectory();
  onTestFinished(() => rmSync(directory, { recursive: true }));
  const program = [directory, process.execPath, PROGRAM, directory, story, `${recordBytes}`];
  const [command, ...args] = isSmallDisk
    ? ['unshare', ...unshare, 'sh', '-c', MOUNT, ...program]
    : ['sh', '-c', 'ulimit -f 4000 && exec "$@"', ...program];
  return JSON.parse((await promisify(execFile)(command, args, { timeout: 50_000 })).stdout);
}

const REFUSAL = expect.stringMatching(/^BacklogStoreError: .*the disk is full/);

test('a store whose file cannot grow is drained, and then takes tasks again', async () => {
  expect(await run('succeed', 2_000, false)).toEqual({ refusal: REFUSAL, left: 0, storeErrors: [], takesMore: true });
});

describe.skipIf(!unshare)('on a disk with no byte left (needs unshare)', () => {
  test('a new store is an error, and works once there is room', async () => {
    expect(await run('create', 0, true)).toEqual({ refusals: Array(5).fill(REFUSAL), takesMore: true });
  });

  test.each([
    ['succeed', 10],
    ['succeed', 100_000],
    ['fail', 10],
    ['fail', 2_000],
  ])('a store opens again and is drained, if its tasks %s and have %i bytes', async (story, bytes) => {
    expect(await run(story, bytes, true)).toEqual({ refusal: REFUSAL, left: 0, storeErrors: [], takesMore: true });
  });
});
