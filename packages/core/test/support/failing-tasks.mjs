import { readFileSync } from 'node:fs';
import { open, opened } from './latch.mjs';

const forEver = () => new Promise(() => {});

export function fail(message) {
  throw new Error(message);
}

export function throwValue(value) {
  throw value;
}

export function exit(code) {
  process.exit(code);
}

export async function exitOnRelease({ started, release }) {
  open(started);
  await opened(release);
  process.exit(1);
}

export function strayException(value = new RangeError('stray')) {
  setImmediate(throwValue, value);
  return forEver();
}

export function strayRejection() {
  Promise.reject(new RangeError('stray'));
  return forEver();
}

export function exhaustHeap() {
  for (const hoard = []; ; ) hoard.push(new Array(10_000).fill(hoard.length));
}

export function overflowStack() {
  return overflowStack() + 1;
}

/** Returns, and leaves behind a rejection that Node notices only once the event loop turns. */
export function leaveRejection() {
  Promise.reject(new RangeError('left behind'));
  return 'done';
}

export function leaveException({ release }) {
  opened(release).then(() => setImmediate(throwValue, new RangeError('left behind')));
}

/** Nothing tells beforehand that this one outlasts its call. */
export function echoLater(value) {
  return new Promise((resolve) => setTimeout(resolve, 1, value));
}

export const echoLaterAsync = async (value) => echoLater(value);

export function throwBuiltIn(name) {
  throw new globalThis[name]('built in');
}

export function throwDetailed() {
  const root = Object.assign(new RangeError('root'), { code: 'E_ROOT' });
  const cause = new AggregateError([root, 'plain'], 'several', { cause: new DOMException('gone', 'NotFoundError') });
  const error = new TypeError('outer', { cause });
  throw Object.assign(error, { name: 'Renamed', code: 'E_OUTER', status: 422, ids: new Set([1n]), self: error });
}

export const readMissing = (path) => readFileSync(path);

class QuotaError extends Error {
  name = 'QuotaError';
  limit = 5;
}

class DiskQuotaError extends QuotaError {}

class StrangerError extends RangeError {
  name = 'StrangerError';
}

export function throwCustom(kind) {
  throw new { QuotaError, DiskQuotaError, StrangerError }[kind]('over', { cause: new QuotaError('inner') });
}

const AWKWARD = {
  function: () => function retry() {},
  symbol: () => Symbol('odd'),
  promise: () => Promise.resolve(),
  'revoked proxy': () => {
    const { proxy, revoke } = Proxy.revocable({}, {});
    revoke();
    return proxy;
  },
  'error that holds a function': () => Object.assign(new Error('kept'), { retry() {} }),
  'error whose getter throws': () =>
    Object.defineProperty(new Error('kept'), 'detail', { enumerable: true, get: () => fail('getter') }),
  'error that holds shared memory': () => Object.assign(new Error('kept'), { memory: new SharedArrayBuffer(8) }),
};

export function throwAwkward(kind) {
  throw AWKWARD[kind]();
}

export const strayAwkward = (kind) => strayException(AWKWARD[kind]());

export const throwUnlessZero = (value) => (value === 0 ? 0 : throwValue(value));

export const failLater = async (message) => fail(await echoLater(message));
