import { execFileSync, spawn } from 'node:child_process';
import { pipeline } from 'node:stream/promises';
import { getHeapStatistics } from 'node:v8';
import { blockUntil, isOpen, open } from '../../core/test/support/latch.mjs';

export const echo = (value) => value;
export const pid = () => process.pid;
export const pipeOut = (text) => pipeline([text], process.stdout);
export const say = (line) => console.log(line);
export const signalSelf = (signal) => process.kill(process.pid, signal);
export const sharedMemory = () => ({ counters: new Int32Array(new SharedArrayBuffer(8)) });
export const blob = () => new Blob(['text']);

export function throwBlob() {
  throw Object.assign(new Error('upload failed'), { body: new Blob(['text']) });
}

export function throwBlobLater() {
  setImmediate(throwBlob);
  return new Promise(() => {});
}

export function settings() {
  const heapMb = getHeapStatistics().heap_size_limit / 2 ** 20;
  return { env: { ...process.env }, execArgv: process.execArgv, heapMb };
}

/** In one step, so that it would end the whole process even from a worker thread. */
export const allocateFatally = () => new Array(30_000_000).fill(0.5).length;

export function spin(started, { throwIfInterrupted }) {
  open(started);
  for (;;) throwIfInterrupted();
}

export function spinForever() {
  console.log(`busy ${process.pid}`);
  for (;;);
}

/** The grandchild inherits stdout, so a reader of that sees its end only once the grandchild is dead too. */
export function waitInNativeCall() {
  const script = "console.log('busy', process.ppid); setInterval(() => {}, 1000)";
  execFileSync(process.execPath, ['-e', script], { stdio: 'inherit' });
}

export function spawnAndSpin() {
  spawn(process.execPath, ['-e', 'setInterval(() => {}, 1000)'], { stdio: 'inherit' });
  spinForever();
}

export function hold(release) {
  console.log(`busy ${process.pid}`);
  blockUntil(() => isOpen(release));
  return process.pid;
}

export function print({ lines, signal }) {
  for (let line = 0; line < lines; line++) console.log(String(line).padEnd(100, '.'));
  console.error('last words');
  if (signal) signalSelf(signal);
}

export function* yieldAndCrash(count) {
  for (let value = 0; value < count; value++) yield value;
  signalSelf('SIGKILL');
}
