import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { pipeline } from 'node:stream/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { currentThread } from '@threadwright/core/thread';
import { blockFor, blockUntil, isOpen, note, notes, open, opened } from './latch.mjs';

export * from './failing-tasks.mjs';
export * from './owner-tasks.mjs';
export * from './value-tasks.mjs';

export const echo = (value) => value;

export const echoAsync = async (value) => value;

export const threadName = (_, context) => context.threadName;

export function record({ journal, line }) {
  note(journal, line);
  return line;
}

/** Waits for `release`, deaf to interrupts. */
export async function hold({ started, release }, context) {
  open(started);
  await opened(release);
  return context.threadName;
}

/** Like `hold`, but its event loop stands still too. */
export function block({ started, release }, context) {
  open(started);
  blockUntil(() => isOpen(release));
  return context.threadName;
}

/** Like `block`, but only once `release` is open, and until `seen` is. */
export async function holdThenBlock({ started, release, seen }, context) {
  await hold({ started, release }, context);
  note(seen, 'blocking');
  blockUntil(() => notes(seen).length > 1);
  return context.threadName;
}

/** Notes its start and its end, with a turn of the event loop between. */
export async function span({ journal, line, fails }) {
  note(journal, `+${line}`);
  await sleep(1);
  note(journal, `-${line}`);
  if (fails) throw new Error(line);
}

export const slot = () => currentThread().slot;

export function spin({ started }) {
  open(started);
  for (;;);
}

export async function awaitSignal({ started, seen }, { signal }) {
  const aborted = signal.aborted || once(signal, 'abort');
  open(started);
  await aborted;
  note(seen, signal.reason.name);
  throw signal.reason;
}

export function pollInterrupt({ started, seen }, { throwIfInterrupted }) {
  open(started);
  try {
    for (;;) throwIfInterrupted();
  } catch (error) {
    note(seen, error.name);
    throw error;
  }
}

export function watchAborted({ started, seen }, { signal }) {
  open(started);
  while (!signal.aborted);
  note(seen, signal.reason.name);
}

/** Hands the signal to Node, which throws an AbortError of its own. */
export async function passSignalOn({ started, seen }, { signal }) {
  open(started);
  await sleep(2 ** 30, undefined, { signal }).finally(() => note(seen, signal.reason.name));
}

export async function failOnInterrupt({ started }, { signal }) {
  open(started);
  await once(signal, 'abort');
  throw new Error('rollback failed');
}

export async function isInterrupted(_, { signal }) {
  await new Promise(setImmediate);
  return signal.aborted;
}

export function busy({ ms, started, ended }) {
  open(started);
  blockFor(ms);
  open(ended);
}

/** Waits inside a call that terminating a worker thread cannot cut short. It ends, too, if its folder is removed. */
export function nativeCall({ started, release }) {
  const script = `const [, started, release] = process.argv;
    fs.writeFileSync(started, '');
    setInterval(() => (fs.existsSync(release) || !fs.existsSync(started)) && process.exit(), 5);`;
  execFileSync(process.execPath, ['-e', script, started, release], { stdio: 'ignore' });
}

export function* count({ limit = Infinity, ended }) {
  try {
    for (let number = 0; number < limit; number++) yield number;
  } finally {
    open(ended);
  }
}

export function* yieldMegabytes({ journal }) {
  for (;;) {
    note(journal, '');
    yield new Uint8Array(1 << 20);
  }
}

export function startTicking(latch) {
  let ticks = 0;
  setInterval(() => ++ticks === 5 && open(latch), 1);
}

/** Returns at once, and leaves the thread's timers to open `to` after `from`. */
export function relay({ from, to }) {
  opened(from).then(() => open(to));
}

export async function serveEcho() {
  const server = createServer((socket) => socket.pipe(socket)).listen(0, '127.0.0.1');
  await once(server, 'listening');
  return server.address().port;
}

export function print({ lines, prefix = '', stream = 'log' }) {
  for (let line = 0; line < lines; line++) console[stream](`${prefix}${line}`);
}

export function pipeOut(text) {
  return pipeline([text], process.stdout);
}

export function endOutput(text) {
  process.stdout.end(text);
}

/** Writes 64 MiB, and opens `started` when it is first asked to pause. */
export async function printPolitely({ started }) {
  for (let count = 0; count < 1024; count++) {
    if (process.stdout.write('x'.repeat(65_536))) continue;
    open(started);
    await once(process.stdout, 'drain');
  }
}

export function printAndSpin({ lines, started }) {
  print({ lines });
  spin({ started });
}

export function printAndExit({ lines }) {
  print({ lines });
  process.exit(1);
}

export function printLater({ release, done }) {
  opened(release).then(() => {
    print({ lines: 100 });
    open(done);
  });
}

export function printForEver() {
  for (;;) process.stdout.write('again\n');
}

export function printBytes(bytes) {
  process.stdout.write(Buffer.from(bytes));
}
