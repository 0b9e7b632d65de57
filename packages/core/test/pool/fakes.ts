import { Pool } from '../../src/pool/pool.js';
import { checkQueue, initialSettings } from '../../src/pool/settings.js';

export class FakeClock {
  time = 0;
  timers = new Set<{ dueAt; callback; keepsProcessAlive }>();

  now = () => this.time;

  setTimer(callback, delayMs, keepsProcessAlive) {
    const timer = { dueAt: this.time + Math.max(1, delayMs), callback, keepsProcessAlive };
    this.timers.add(timer);
    return { cancel: () => this.timers.delete(timer) };
  }

  advance(ms) {
    const end = this.time + ms;
    for (;;) {
      const [timer] = [...this.timers].filter(({ dueAt }) => dueAt <= end).sort((a, b) => a.dueAt - b.dueAt);
      if (timer === undefined) break;
      this.timers.delete(timer);
      this.time = timer.dueAt;
      timer.callback();
    }
    this.time = end;
  }
}

/** Threads that move only when the test says so. As with real ones, the pool sees a result only when it collects. */
export class FakeCrew {
  lookahead = 3;
  lookaheadBytes = Infinity;
  daemon = false;
  threads = new Map();
  open = [];
  claims = new Map();
  unread = [];
  /** Every task that a thread has begun, in order. */
  begun = [];
  prepared = new Set();
  startCount = 0;
  collecting = false;

  constructor(public pool) {}

  start(worker) {
    this.startCount++;
    this.threads.set(worker, { worker, ready: false, retiring: false, killed: false, task: undefined, startedAt: 0 });
  }
  retire(worker) {
    this.threads.get(worker).retiring = true;
  }
  kill(worker) {
    this.threads.get(worker).killed = true;
  }
  abandon() {}
  taskOf(worker) {
    return [...this.claims].findLast(([, runner]) => runner === worker)?.[0];
  }
  startedAt(worker) {
    return this.threads.get(worker)?.startedAt ?? 0;
  }
  prepare(task) {
    if (this.prepared.has(task)) return;
    if (task.input.uncopyable) throw new TypeError('uncopyable');
    task.inputBytes = task.input.bytes ?? 0;
    task.copy = task.input;
    this.prepared.add(task);
  }
  accept() {}
  readInput(task) {
    if (!this.prepared.has(task)) throw new Error('The input was read after its release');
    return task.copy;
  }
  release(task) {
    this.prepared.delete(task);
  }
  findOnCaller(task) {
    return () => this.begun.push(task) && task.id;
  }
  publish(task) {
    this.open.push(task);
  }
  withdraw(task) {
    return this.open.includes(task) && this.open.splice(this.open.indexOf(task), 1).length > 0;
  }
  runnerOf(task) {
    return this.claims.get(task);
  }
  interrupt(task) {
    task.interrupted = true;
  }
  forget(task) {
    this.claims.delete(task);
  }
  install() {
    return () => {};
  }
  collectPolitely() {
    return this.collect();
  }
  collect() {
    if (this.collecting || this.unread.length === 0) return false;
    this.collecting = true;
    for (const { task, worker, outcome, startedAt, endedAt } of this.unread.splice(0)) {
      this.claims.delete(task);
      if (outcome === 'expired') this.pool.taskExpired(task);
      else
        this.pool.taskFinished(
          task,
          worker,
          outcome === 'returned',
          outcome === 'returned' ? task.id : new Error('thrown'),
          startedAt,
          endedAt,
        );
    }
    this.collecting = false;
    return true;
  }

  // What a thread does by itself. Each does nothing where it is not possible.

  becomeReady(thread) {
    if (thread.ready || thread.killed) return;
    thread.ready = true;
    this.pool.roster.threadReady(thread.worker);
  }
  claim(thread) {
    if (!thread.ready || thread.retiring || thread.task !== undefined || this.open.length === 0) return;
    thread.task = this.open.shift();
    thread.startedAt = this.pool.clock.now();
    this.claims.set(thread.task, thread.worker);
    if (thread.startedAt > (thread.task.extras?.startBy ?? Infinity)) this.finish(thread, 'expired');
    else this.begun.push(thread.task);
  }
  finish(thread, outcome = 'returned') {
    if (thread.task === undefined || thread.killed) return;
    const { task, worker, startedAt } = thread;
    this.unread.push({ task, worker, outcome, startedAt, endedAt: this.pool.clock.now() });
    thread.task = undefined;
  }
  leave(thread) {
    if (thread.killed || (thread.retiring && thread.ready && thread.task === undefined))
      this.exit(thread, thread.killed ? 1 : 0);
  }
  exit(thread, code) {
    this.collect();
    this.pool.roster.threadExited(thread.worker, { code });
    this.threads.delete(thread.worker);
  }
}

export function fakePool(options = {}) {
  const clock = new FakeClock();
  const uncaught = [];
  const pool = new Pool({
    name: 'fake',
    executor: {},
    settings: initialSettings(options, { defaultSize: 2, sizeLimit: 100 }),
    queue: checkQueue(options.queue),
    clock,
    onUncaughtError: (error, origin) => uncaught.push({ error, origin }),
    makeCrew: (owner) => new FakeCrew(owner),
  });
  return { pool, clock, crew: pool.crew, uncaught };
}
