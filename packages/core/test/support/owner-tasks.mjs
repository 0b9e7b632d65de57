// Tasks that ask something of their owner: callbacks, progress and subtasks.
import { blockUntil, isOpen, note, open, opened } from './latch.mjs';

/** `how` is `'call'` or `'callSync'`. The second makes this a synchronous task. */
export const ask = ({ how = 'call', name, input }, context) => context[how](name, input);

/** Notes in `seen` the name of what the call throws. */
export async function askAndNote({ how, name, seen }, context) {
  try {
    return await context[how](name);
  } catch (error) {
    note(seen, error.name);
    throw error;
  }
}

export async function askAndCatch({ how, name }, context) {
  try {
    await context[how](name);
  } catch (error) {
    return { isRangeError: error instanceof RangeError, error };
  }
}

export const askWithFunction = ({ how, name }, context) => context[how](name, { format() {} });

export const askAtOnce = ({ name, inputs }, { call }) => Promise.all(inputs.map((input) => call(name, input)));

export async function* askAndYield({ how, name }, context) {
  yield await context[how](name);
}

let keptContext;

export function keepContext(_, context) {
  keptContext = context;
}

export const useKeptContext = (member) => keptContext[member]('echo');

export function report({ count, fails }, { progress }) {
  const value = { step: 0 };
  for (; value.step < count; value.step++) progress(value);
  if (fails) throw new Error('failed');
  return 'done';
}

export function reportAndBlock({ release }, { progress }) {
  progress('first');
  blockUntil(() => isOpen(release));
  progress('last');
}

/** Notes each value that it is about to report. */
export function reportBytes({ journal, bytes, count }, { progress, throwIfInterrupted }) {
  for (let step = 0; step < count; step++) {
    throwIfInterrupted();
    note(journal, '');
    progress(new Uint8Array(bytes));
  }
}

export const reportFunction = (_, { progress }) => progress({ format() {} });

export function* reportAndYield(count, { progress }) {
  for (let step = 0; step < count; step++) {
    progress(step);
    yield step;
  }
}

export async function fibonacci(number, { submit }) {
  if (number < 2) return number;
  const [one, other] = await Promise.all([submit('fibonacci', number - 1), submit('fibonacci', number - 2)]);
  return one + other;
}

export const descend = async (depth, { submit }) => (depth === 0 ? 0 : 1 + (await submit('descend', depth - 1)));

/** Submits each `[name, input, options]`, once `release` is open if there is one, and waits for all. */
export async function fork({ calls, started, release }, { submit }) {
  open(started);
  if (release !== undefined) await opened(release);
  return Promise.all(calls.map((call) => submit(...call)));
}

export const forkAndSettle = (calls, { submit }) => Promise.allSettled(calls.map((call) => submit(...call)));

export async function forkInTurn(calls, { submit }) {
  const outcomes = [];
  for (const future of calls.map((call) => submit(...call))) outcomes.push(await future.catch((error) => error));
  return outcomes;
}

export function forkAndForget(call, { submit }) {
  submit(...call);
}

export async function forkAndFail({ latches, exits }, { submit }) {
  submit('awaitSignal', latches);
  // Keeps the thread, so that the subtask runs on another.
  blockUntil(() => isOpen(latches.started));
  if (exits) process.exit(1);
  throw new Error('the parent failed');
}

export async function forkAndCancel({ latches, how }, { submit }) {
  const controller = new AbortController();
  const future = submit('awaitSignal', latches, { signal: controller.signal });
  await opened(latches.started);
  if (how === 'cancel') future.cancel();
  else controller.abort();
  return future.catch((error) => error.name);
}

export async function forkAndMove(length, { submit }) {
  const bytes = new Uint8Array(length);
  const future = submit('echo', bytes, { transfer: [bytes.buffer] });
  return [bytes.length, (await future).length];
}

export const forkWithFunction = (_, { submit }) => submit('echo', { format() {} });

export async function* forkAndYield(count, { submit }) {
  for (let number = 0; number < count; number++) yield await submit('echo', number);
}
