import { createHash } from 'node:crypto';

export const digest = (bytes) => createHash('sha1').update(bytes).digest('hex');

export const returnUncopyable = () => ({ rows: [{ format() {} }] });

export const returnThrowingGetter = () => ({
  get total() {
    throw new RangeError('no total');
  },
});

export function* yieldUncopyable() {
  yield 1;
  yield returnUncopyable();
}

export function nest(depth) {
  let value = null;
  for (let level = 0; level < depth; level++) value = { inner: value };
  return value;
}

let lastMoved;

export function moveOut(length, { transfer }) {
  lastMoved = new Uint8Array(length).fill(7);
  return transfer({ bytes: lastMoved }, [lastMoved.buffer]);
}

export const lengthLeftBehind = () => lastMoved.length;

export function moveBadly(_, { transfer }) {
  return transfer(1, [{}]);
}

export function addShared(words) {
  Atomics.add(words, 0, 1);
}

export function greetThroughPort(port) {
  port.postMessage('hello');
  port.close();
}

const hoard = [];

export function retainMegabytes(megabytes, { threadName }) {
  for (let count = 0; count < megabytes * 16; count++) hoard.push(new Array(8192).fill(0.5));
  return threadName;
}
