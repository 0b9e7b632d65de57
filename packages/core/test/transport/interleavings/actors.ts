import { ThreadBackend } from '../../../src/backends/threads/thread-backend.js';
import { systemClock } from '../../../src/platform/clock.js';
import { futureOf } from '../../../src/pool/future.js';
import { Pool } from '../../../src/pool/pool.js';
import { Settings } from '../../../src/pool/settings.js';
import { Thread } from '../../../src/worker/thread.js';
import { current } from './execution.js';
import { Port } from './stand-ins.js';

// The programs that the explorer runs: a real pool with its real backend, and real threads.

export function check(isTrue, rule) {
  if (!isTrue) current.fail(new Error(`Broken: ${rule}`));
}

/** Whoever runs a task, or knows that it will never run, says so here. */
export function decide(id) {
  check(current.step('add', `fate of ${id}`, 1) === 0, 'A task runs at most once, and never after it was taken back');
}

export function messageOn(name) {
  const port = new Port(name);
  return new Promise((resolve) => port.on('message', resolve)).finally(() => port.close());
}

export const tell = (name) => new Port(undefined, name).post(null);

/** The task module. Each task's result has its input's `id`. */
export const tasks = {
  echo({ id, resultBytes }) {
    decide(id);
    return { id, bytes: resultBytes };
  },
  /** Ends only once the task `other` has begun. */
  async meet({ id, other }) {
    decide(id);
    tell(`${id} began`);
    tell(`${id} is running`);
    if (other !== undefined) await messageOn(`${other} began`);
    return { id };
  },
  call: async ({ id }, context) => decide(id) ?? context.call('same', { id }),
  callSync: ({ id }, context) => decide(id) ?? context.callSync('same', { id }),
  async fork({ id }, context) {
    decide(id);
    await context.submit('echo', { id: `${id} sub` });
    return { id };
  },
};

function threadProgram(name) {
  const port = new Port(`to ${name}`, `from ${name}`);
  const connection = {
    send: (message) => port.post(message),
    exit: (code) => current.step('exit', name, code),
    takePermit() {
      for (;;) {
        const count = current.step('load', `permits of ${name}`);
        if (count === 0 || current.step('compareExchange', `permits of ${name}`, count - 1, count) === count)
          return count > 0;
      }
    },
  };
  return () => {
    const execution = current;
    let thread = null;
    port.on('message', (message) => {
      if (thread !== null) return thread.link.receive(message);
      thread = new Thread(message, connection);
      thread.live().catch((error) => execution.fail(error));
    });
  };
}

function newThread({ name, onMessage, onExit }, sharesMemory, crashes) {
  const port = new Port(`from ${name}`, `to ${name}`);
  let isTerminated = false;
  port.on('message', (message) => {
    if (!('exitCode' in message)) return onMessage(message);
    if (message.exitCode !== 0) crashes.push({ isTerminated });
    onExit({ code: message.exitCode });
  });
  return {
    sharesMemory,
    send: (message) => port.post(message),
    terminate() {
      isTerminated = true;
      current.step('exchange', `${name} is terminated`, 1);
    },
    permits: {
      grant: (count) => current.step('add', `permits of ${name}`, count) >= 0,
      revoke: () => current.step('exchange', `permits of ${name}`, 0),
    },
  };
}

async function runOwner({ threads, tasksPerThread = 1, sharesMemory = true, warmUp = ['echo'], play }) {
  const crashes = [];
  const factory = { newThread: (request) => newThread(request, sharesMemory, crashes) };
  const callbacks = warmUp.some((name) => name.startsWith('call')) ? { same: (value) => value } : undefined;
  const pool = new Pool({
    name: 'thread',
    executor: {},
    settings: new Settings({ maximumPoolSize: threads, tasksPerThread, interruptGraceMs: 1 }, threads, threads),
    clock: systemClock,
    onUncaughtError: (error) => check(crashes.length > 0 && /died|could not start/.test(error.message), error.stack),
    makeBackend: (events) => new ThreadBackend(events, { factory, tasksUrl: 'tasks', callbacks, tasksPerThread }),
  });
  let lostCount = 0;

  /** Resolves to how the task ended, once that is checked. */
  function submit(name, input, options) {
    const task = pool.backend.newTask(name, input);
    const future = futureOf(task, pool);
    pool.admission.submit(task, options, false);
    const ending = future.then(
      (result) => check(result.id === input.id, 'A task gets its own result') ?? 'returned',
      (error) => {
        if (error.name === 'CancellationError') return 'cancelled';
        check(
          /^Thread(Crash|Start)Error/.test(error.name),
          `A task fails only with its thread: ${error.stack ?? error.message}`,
        );
        check(++lostCount <= crashes.length * tasksPerThread, 'A dead thread costs only the tasks that it had');
        return 'lost';
      },
    );
    return Object.assign(ending, { cancel: future.cancel });
  }

  // A task's name is sent when it is first used, and that message would wake the threads.
  await pool.control.prestart(Infinity);
  for (const name of warmUp) await submit(name, { id: `first ${name}` });
  await messageOn('go');
  await play({ pool, submit });
  await pool.control.whenIdle();
  current.step('store', 'done', 1);
}

/** There are two threads more than the pool's size, to replace one that is killed and one that dies. */
export function programsFor(scenario) {
  const names = Array.from({ length: scenario.threads + 2 }, (_, index) => `thread-${index + 1}`);
  function owner() {
    const execution = current;
    runOwner(scenario).catch((error) => execution.fail(error));
  }
  return { owner, ...Object.fromEntries(names.map((name) => [name, threadProgram(name)])) };
}
