import { setTimeout as sleep } from 'node:timers/promises';

export const echo = (value) => value;
export const add = ({ a, b }) => a + b;
export const threadName = (_, context) => context.threadName;
export default (value) => ['default', value];

/** A gate is two shared words: how many tasks have reached it, and whether it is open. */
export function wait({ gate, value }) {
  Atomics.add(gate, 0, 1);
  Atomics.wait(gate, 1, 0);
  if (value instanceof Error) throw value;
  return value;
}

/** Returns at once, and leaves its thread blocked with no task. */
export function waitInTimer(input) {
  setTimeout(wait, 0, input);
}

/** Returns at once, and blocks its thread when that has all but exited. */
export async function waitForSignal({ gate }, { signal }) {
  Atomics.add(gate, 0, 1);
  while (!signal.aborted) await sleep(1);
  Atomics.store(gate, 1, 1);
}

export function call({ task, ...input }, context) {
  return { echo: () => input.value, fail: () => failOn(input.value), wait, waitForSignal }[task](input, context);
}

export function failOn(value) {
  if (value < 0) throw new RangeError(`bad ${value}`);
  return value;
}

export function* count({ limit, failAt, progress }) {
  try {
    for (let value = 0; value < limit; value++) {
      if (value === failAt) throw new RangeError(`failed at ${value}`);
      if (progress) Atomics.add(progress, 0, 1);
      yield value;
    }
  } finally {
    if (progress) Atomics.add(progress, 1, 1);
  }
}

export async function* countLater(input) {
  yield* count(input);
}

export function* chunks({ count, bytes }, context) {
  for (let index = 0; index < count; index++) {
    const chunk = new Uint8Array(bytes).fill(index);
    yield context.transfer(chunk, [chunk.buffer]);
    if (chunk.length !== 0) throw new Error('The chunk was not moved');
  }
}

export function* yieldFunction() {
  yield 1;
  yield { callback() {} };
}

const memory = [];
export const remember = (value) => memory.push(failOn(value));
export const recall = () => memory;
export const recallAt = ({ gate }) => wait({ gate, value: memory });
export const exit = () => process.exit(3);
export const rememberLateOnSecond = ({ gate, value }, { threadName }) =>
  remember(threadName.endsWith('-2') ? wait({ gate, value }) : value);

export const zeros = (length) => new Uint8Array(length);

export function* largeValues({ bytes, progress }) {
  for (;;) {
    Atomics.add(progress, 0, 1);
    yield zeros(bytes);
  }
}
