// The tasks that every pool runs. They import nothing from any pool but types.
import { hash } from 'node:crypto';
import { stat } from 'node:fs/promises';
import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import { type MessagePort, threadId } from 'node:worker_threads';
import type { TaskContext } from '@threadwright/core';

export { callOwner, callOwnerSync, callPort, callPortSync } from './calling.js';

export interface Pair {
  a: number;
  b: number;
}

export function add({ a, b }: Pair): number {
  return a + b;
}

export async function addAsync(pair: Pair): Promise<number> {
  return add(pair);
}

export async function addAfterIo(pair: Pair): Promise<number> {
  await stat('.');
  return add(pair);
}

export async function addAfterTurn(pair: Pair): Promise<number> {
  await nextTurn();
  return add(pair);
}

/** Waits as for a fetch, and then hashes `bytes`, if given, only for the time that it takes. */
export async function addAfterWait(input: Pair & { bytes?: number }): Promise<number> {
  await sleep(2);
  if (input.bytes !== undefined) digest({ bytes: input.bytes, id: 0 });
  return add(input);
}

/** Adds up whole numbers, by giving each of `parts` equal ranges to a subtask. */
export async function sumRange(
  range: Record<'start' | 'length' | 'parts', number>,
  context: TaskContext,
): Promise<number> {
  const { start, parts } = range;
  if (range.length === 1) return start;
  const length = range.length / parts;
  const sums = await Promise.all(
    Array.from({ length: parts }, (_, part) =>
      context.submit('sumRange', { start: start + part * length, length, parts }),
    ),
  );
  return (sums as number[]).reduce((total, sum) => total + sum);
}

/** For `execute`, whose result nobody sees: a wrong input shows as a failed task. */
export function assertSum(input: Pair & { sum: number }): void {
  if (add(input) !== input.sum) throw new Error(`${input.a} + ${input.b} is not ${input.sum}`);
}

export function echo(value: unknown): unknown {
  return value;
}

export function fail(pair: Pair): never {
  throw new Error(String(add(pair)));
}

/** Reads both ends and no more, so that a row times the bytes' journey and not a loop over them. */
export function ends(bytes: Uint8Array): number {
  return bytes.length + bytes[0]! * 256 + bytes[bytes.length - 1]!;
}

/** Each peer that can transfer a result has its own way, in its own file. */
export function giveBack(bytes: Uint8Array<ArrayBuffer>, context: TaskContext): Uint8Array {
  return context.transfer(bytes, [bytes.buffer]);
}

let material = new Uint8Array(0);

export function digest({ bytes, id }: { bytes: number; id: number }): number {
  if (material.length !== bytes) material = new Uint8Array(bytes).fill(1);
  return Number.parseInt(hash('sha256', material).slice(0, 6), 16) + id;
}

/** Work of any length from a few nanoseconds. Each step needs the last, so the compiler can skip none. */
export function scramble({ steps, id }: { steps: number; id: number }): number {
  let state = 1;
  for (let step = 0; step < steps; step++) state = Math.imul(state ^ (state >>> 15), 0x2c1b3c6d);
  return (state & 0xffff) + id;
}

export function* count(limit: number): Generator<number> {
  for (let value = 0; value < limit; value++) yield value;
}

export function countToPort({ limit, port }: { limit: number; port: MessagePort }): void {
  for (const value of count(limit)) port.postMessage(value);
}

/** Occupies its thread until the latch's first cell is set, after counting itself in the second. */
export function hold(latch: Int32Array): void {
  Atomics.add(latch, 1, 1);
  Atomics.wait(latch, 0, 0);
}

/** Lingers, so that the next task goes to another thread. */
export function identify(lingerMs: number): string {
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, lingerMs);
  return `${process.pid}/${threadId}`;
}
