import { ArrayQueue, PriorityQueue, SynchronousQueue } from '@threadwright/queues';
import { CancellationError } from '../../src/errors.js';
import { slotOfKey } from '../../src/pool/keys.js';
import { Pool } from '../../src/pool/pool.js';
import { RUNNING, STOP, TERMINATED, TIDYING } from '../../src/pool/run-state.js';
import { Settings } from '../../src/pool/settings.js';
import { HANDED_OVER, HELD, PAUSED, TASK_TRANSITIONS } from '../../src/pool/task.js';
import { WORKER_TRANSITIONS } from '../../src/pool/worker.js';
import { FakeBackend, FakeClock, FakeTask } from './fakes.js';

/** The changes of state that any scenario has made, as `task 0 -> 1` or `thread ready -> exited`. */
export const transitionsSeen = new Set();

const microtasks = () => new Promise(setImmediate);
const choose = (items, pick) => items[pick % items.length];
const count = (items, test) => items.filter(test).length;

function stack(capacity) {
  const items = [];
  return {
    capacity,
    get size() {
      return items.length;
    },
    offer: (item) => items.push(item) > 0,
    poll: () => items.pop(),
    remove: (item) => items.includes(item) && items.splice(items.indexOf(item), 1).length > 0,
  };
}

const queues = {
  default: () => undefined,
  array: (capacity) => new ArrayQueue(capacity),
  priority: (capacity, misbehave) =>
    new PriorityQueue({ capacity, compare: (one, other) => misbehave() ?? other.priority - one.priority }),
  synchronous: () => new SynchronousQueue(),
  stack,
};

const policies = {
  discard() {},
  evict: (rejection) => rejection.reason === 'saturated' && rejection.evictOldest() && rejection.retry(),
  caller: (rejection) => rejection.runOnCaller({}),
  defer: (rejection) => rejection.defer(Promise.resolve(new Error('stored'))),
};

/** A real pool on a fake backend, and beside it an account of each task that is kept without asking the pool. */
export class Model {
  clock = new FakeClock();
  /** By task. */
  ledger = new Map();
  workers = [];
  violations = [];
  uncaught = [];
  /** Errors of the user's own that nobody has been given yet. */
  unseenErrors = new Set();
  /** The promises of `whenIdle` and its kin that have not settled. */
  unsettled = new Set();
  onCallers = [];
  calls = { onRejected: 0, onShutdown: 0, terminated: 0 };
  controller = new AbortController();
  acceptedCount = 0;
  resizeCount = 0;
  resumeCount = 0;
  isPaused = false;
  state = RUNNING;

  constructor(scenario) {
    const { core, extra, capacity, tasksPerThread, growth, allowCoreThreadTimeOut } = scenario;
    this.scenario = scenario;
    this.misdeeds = [...scenario.misdeeds];
    this.races = [...scenario.races];
    this.highestMaximum = Math.max(1, core + extra);
    const options = {
      corePoolSize: core,
      maximumPoolSize: this.highestMaximum,
      queue: this.makeQueue(),
      rejectionPolicy: this.makePolicy(),
      tasksPerThread,
      growth,
      allowCoreThreadTimeOut,
      keepAliveMs: 50,
      interruptGraceMs: 30,
      maxQueuedBytes: 150,
    };
    this.pool = new Pool({
      name: 'model',
      executor: {},
      settings: new Settings(options, 2, 100),
      clock: this.clock,
      onUncaughtError: (error) => {
        this.uncaught.push(error);
        this.see(error);
      },
      makeBackend: (events) => new FakeBackend(events, tasksPerThread, this),
    });
    this.backend = this.pool.backend;
    this.backend.windowSize = scenario.windowSize;
    if (options.queue === undefined) this.pool.control.reconfigure({ queueCapacity: capacity });
    if (scenario.hasPlugin) this.pool.hooks.attach(this.makePlugin());
    // Not `onEnd`, which would give every task `extras` and leave the paths of plain tasks untested.
    const { outcomes } = this.pool;
    const close = outcomes.close.bind(outcomes);
    outcomes.close = (task, status) => {
      this.ended(this.ledger.get(task), status);
      close(task, status);
    };
    // Every new worker passes through this set before its state first changes.
    const { delayed } = this.pool.workers.launcher;
    delayed.add = (worker) => {
      this.workers.push(worker);
      this.watchState(worker, 'thread', WORKER_TRANSITIONS);
      return Set.prototype.add.call(delayed, worker);
    };
  }

  async play() {
    const { pool, scenario } = this;
    for (const event of scenario.events) {
      if (event.type === 'microtasks') await this.settlePromises();
      else this.apply(event);
      this.check();
    }
    this.misdeeds.length = 0;
    if (scenario.finishesWhileRunning) {
      this.resume();
      this.release();
      await this.workUntil(() => this.entries().every(({ status }) => status !== undefined), 'Every task ends');
      await this.settlePromises();
    }
    this.shutdown();
    await this.workUntil(() => pool.lifecycle.state === TERMINATED, 'The pool terminates');
    await this.settlePromises();
    this.checkEnd();
    this.check();
  }

  // The user's code.

  /** Called from inside all of it. */
  misbehave = () => {
    const event = this.misdeeds.shift();
    if (event?.type === 'throw') throw this.newError();
    if (event === undefined) return;
    try {
      this.apply(event);
    } catch (error) {
      // Inside a queue's methods, a call that needs an answer at once is refused.
      if (!this.pool.operations.isOpen || !/cannot be changed from inside/.test(error.message))
        this.violated(error.stack);
    }
  };

  newError() {
    const error = new Error("The user's own");
    this.unseenErrors.add(error);
    return error;
  }

  see(error) {
    this.unseenErrors.delete(error);
    if (error instanceof TypeError && !/orderKey|must give one of the tasks/.test(error.message))
      this.violated(error.stack);
  }

  makeQueue() {
    const queue = queues[this.scenario.queue](this.scenario.capacity, this.misbehave);
    for (const name of ['offer', 'poll', 'remove', 'putBack', 'evict']) {
      const method = queue?.[name]?.bind(queue);
      if (method === undefined) continue;
      queue[name] = (task) => {
        this.misbehave();
        const result = method(task);
        this.misbehave();
        return result;
      };
    }
    return queue;
  }

  makePolicy() {
    const decide = policies[this.scenario.policy];
    const rejected = (rejection) => {
      this.misbehave();
      decide(rejection);
      this.misbehave();
    };
    return decide && { rejected };
  }

  makePlugin() {
    const { misbehave, calls } = this;
    const counting = (name) => (task) => {
      (this.ledger.get(task)?.calls ?? calls)[name]++;
      if (this.pool.operations.isOpen) this.violated(`${name} is called outside an operation`);
      misbehave();
    };
    const rescue = (task, { readInput }) => {
      readInput();
      misbehave();
      return task.id % 2 ? Promise.resolve(new Error('stored')) : undefined;
    };
    return {
      onSubmit: misbehave,
      onRejected: () => counting('onRejected')(),
      onThreadStart: misbehave,
      onThreadExit: misbehave,
      beforeExecute: counting('beforeExecute'),
      afterExecute: counting('afterExecute'),
      rescue: this.scenario.rescues ? rescue : undefined,
      onShutdown: counting('onShutdown'),
      terminated: counting('terminated'),
    };
  }

  // Events.

  apply(event) {
    const { backend } = this;
    const { type, pick } = event;
    const thread = choose([...backend.threads.values()], pick);
    const run = choose(this.runs(), pick);
    if (type in this) this[type](event);
    else if (thread === undefined) return;
    else if (type === 'crash') backend.exit(thread, 1);
    else if (type === 'block') thread.isBlocked = !thread.isBlocked;
    else if (!['finish', 'fail', 'fork', 'standAtYield', 'goOn'].includes(type)) backend[type](thread);
    else if (run === undefined) return;
    else if (type === 'fail') backend.finish(run, () => this.newError());
    else if (type === 'fork') backend.fork(run, () => this.newTask(event), this.optionsOf(event));
    else backend[type](run);
  }

  optionsOf({ priority, timeoutMs, queueTimeoutMs, orderKey, threadKey, hasSignal }) {
    const keys = this.scenario.usesKeys && { orderKey, threadKey };
    return { priority, timeoutMs, queueTimeoutMs, ...keys, signal: hasSignal && this.controller.signal };
  }

  newTask({ bytes, how, hasSignal, timeoutMs }) {
    const task = new FakeTask(this.pool.nextTaskId(), undefined);
    const entry = {
      task,
      told: [],
      calls: { beforeExecute: 0, afterExecute: 0 },
      hasFuture: how !== 'execute',
      mustNotRun: how !== undefined && this.pool.lifecycle.state !== RUNNING,
      mayBeInterrupted: hasSignal || timeoutMs !== undefined || how === undefined,
      resizeCount: this.resizeCount,
    };
    this.ledger.set(task, entry);
    this.watchState(task, 'task', TASK_TRANSITIONS);
    task.bytes = bytes;
    task.onCopy = this.misbehave;
    task.onCaller = () => this.runOnCaller(entry);
    if (entry.hasFuture) {
      task.resolve = (value) => entry.told.push({ value });
      task.reject = (error) => {
        entry.told.push({ error });
        this.see(error);
      };
    }
    return task;
  }

  submit(event) {
    const task = this.newTask(event);
    try {
      this.pool.admission.submit(task, this.optionsOf(event), event.how === 'whenReady');
    } catch (error) {
      if (event.how !== 'execute') throw error;
      this.ledger.get(task).mustNotRun = true;
      this.see(error);
    }
  }

  recentEntry(pick) {
    return choose(this.entries().slice(-8), pick);
  }

  cancel({ pick, severity }) {
    const entry = this.recentEntry(pick);
    if (entry === undefined) return;
    const error = new CancellationError('Cancelled');
    entry.mayBeInterrupted ||= severity !== 'leave';
    const wasCancelled = this.pool.abort(entry.task, 'cancelled', error, severity);
    if (entry.hasFuture && wasCancelled !== (entry.told[0]?.error === error))
      this.violated('cancel returns whether it decided the outcome');
  }

  abortSignal() {
    const { controller } = this;
    this.controller = new AbortController();
    controller.abort();
  }

  resize({ core, extra }) {
    const maximumPoolSize = Math.max(1, core + extra);
    this.highestMaximum = Math.max(this.highestMaximum, maximumPoolSize);
    this.resizeCount++;
    this.pool.control.reconfigure({ corePoolSize: core, maximumPoolSize });
  }

  /** Either promise rejects if a thread fails to start. */
  track(promise, resolved = () => {}) {
    this.unsettled.add(promise);
    const failed = (error) =>
      /could not start|cannot be changed from inside/.test(error.message) || this.violated(error.stack);
    promise.then(resolved, failed).then(() => this.unsettled.delete(promise));
  }

  prestart() {
    this.track(this.pool.control.prestart(Infinity));
  }

  /** From inside a queue's method it takes effect later, so the model leaves that case out of its account. */
  pause() {
    const { pool } = this;
    const resumeCount = this.resumeCount;
    const isPrompt = !pool.operations.isOpen && !pool.operations.hasNotifications;
    pool.control.pause();
    this.isPaused = isPrompt && pool.lifecycle.state === RUNNING && resumeCount === this.resumeCount;
  }

  resume() {
    this.endPause();
    this.pool.control.resume();
  }

  endPause() {
    this.isPaused = false;
    this.resumeCount++;
  }

  /** As `map` does for a consumer that is behind. */
  hold({ pick }) {
    const entries = this.entries().filter(({ task }) => task.parent === undefined);
    this.pool.control.hold(entries.slice(-1 - (pick % 4)).map(({ task }) => task));
  }

  release() {
    this.pool.control.release([...this.ledger.keys()]);
  }

  cancelQueued() {
    this.returned(this.pool.shutdown.cancelQueued());
  }

  returned(unstarted) {
    for (const { input } of unstarted) {
      const entry = this.ledger.get(input);
      if (entry.isReturned || input.parent !== undefined) this.violated('A task is returned once, and a subtask never');
      entry.isReturned = entry.mustNotRun = true;
    }
  }

  whenIdle() {
    const outstanding = this.outstanding();
    const promise = this.pool.control.whenIdle();
    promise.isWhenIdle = true;
    this.track(promise, () => {
      // It need not wait for a task that a `map` holds back.
      if (outstanding.some(({ status, wasHeld }) => status === undefined && !wasHeld))
        this.violated('whenIdle waits for every task');
    });
  }

  recycleThreads() {
    const old = [...this.backend.threads.keys()];
    this.track(this.pool.control.recycleThreads(), () => {
      if (old.some((worker) => this.backend.threads.has(worker) && worker.state !== 'stuck'))
        this.violated('recycleThreads waits for every old thread');
    });
  }

  stats() {
    this.pool.refresh();
    this.pool.snapshot();
  }

  shutdown() {
    this.endPause();
    this.pool.shutdown.shutdown();
  }

  shutdownNow() {
    this.endPause();
    this.returned(this.pool.shutdown.shutdownNow().unstarted);
  }

  collect() {
    this.pool.operations.run(() => this.backend.collect());
  }

  tick({ pick }) {
    this.clock.advance(pick * 3);
  }

  longTick() {
    this.clock.advance(1100);
  }

  runOnCaller(entry) {
    this.start(entry);
    entry.ranOnCaller = true;
    if (entry.task.id % 2 === 0) {
      this.misbehave();
      return entry.task.id;
    }
    entry.isOnCaller = true;
    return new Promise((resolve) => this.onCallers.push({ entry, resolve }));
  }

  finishOnCaller() {
    const { entry, resolve } = this.onCallers.shift() ?? {};
    if (entry === undefined) return;
    entry.isOnCaller = false;
    resolve(entry.task.id);
  }

  /** Every thread takes all that it can, and the owner hears of it. Nothing that could run may then be waiting. */
  catchUp() {
    const { backend, pool } = this;
    const { races } = this;
    this.races = [];
    for (let before = '', after = 'moving'; before !== after; ) {
      for (const thread of backend.threads.values()) {
        backend.becomeReady(thread);
        backend.take(thread);
      }
      this.collect();
      before = after;
      after = `${backend.open.map(({ id }) => id)} ${[...backend.claims.keys()].map(({ id }) => id)} ${this.ledger.size} ${this.workers.length}`;
    }
    this.races = races;
    const threads = [...backend.threads.values()];
    const stats = pool.snapshot();
    const isSteady =
      threads.length === stats.poolSize && threads.every(({ future, isReady }) => isReady && future === 'staying');
    if (!isSteady || stats.paused || pool.lifecycle.state >= STOP) return;
    const queued = this.outstanding().filter((entry) => this.isInWorkload(entry) && !backend.claims.has(entry.task));
    const runnable = queued.filter((entry) => !this.waitsForKey(entry));
    for (const { heldCount, worker } of threads) {
      const canTake = ({ task }) => task.threadKey === undefined || this.slotOf(task) === worker.slot;
      if (heldCount < stats.tasksPerThread && runnable.some(canTake))
        this.violated('No thread has a free place beside a task that it could run');
    }
    // A task with a `threadKey` counts as active once it is next for its thread.
    if (this.outstanding().some(({ task }) => task.threadKey !== undefined)) return;
    this.expect('activeCount', stats.activeCount, backend.claims.size);
    this.expect('queueSize', stats.queueSize, queued.length);
  }

  async workUntil(isDone, rule) {
    const { backend } = this;
    for (let round = 0; !isDone(); round++) {
      if (round === 400) throw new Error(`Broken: ${rule}`);
      for (const thread of [...backend.threads.values()]) {
        backend.becomeReady(thread);
        backend.take(thread);
        for (const run of thread.runs) {
          backend.goOn(run);
          if (run.state === 'running') backend.finish(run);
        }
        backend.leave(thread);
      }
      this.finishOnCaller();
      this.collect();
      this.clock.advance(10);
      this.check();
      await microtasks();
    }
  }

  async settlePromises() {
    await microtasks();
    const isIdle = this.entries().every(({ status }) => status !== undefined);
    if (isIdle && [...this.unsettled].some((promise) => promise.isWhenIdle)) this.violated('whenIdle resolves');
  }

  // What the backend tells.

  race() {
    const event = this.races.shift();
    if (event !== undefined) this.apply(event);
  }

  starting({ worker }) {
    // A leaving thread with a paused task may be waiting for work that only its replacement can do.
    const others = [...this.backend.threads.values()];
    for (const other of others)
      other.isExcused ||=
        other.worker.slot === worker.slot &&
        [...this.backend.claims.values()].some((run) => run.thread === other && run.task.state === PAUSED);
    const live = others.filter((other) => other.worker.state !== 'stuck' && !other.isExcused);
    if (live.some((other) => other.worker.slot === worker.slot)) this.violated('No two live threads share a slot');
    if (live.length >= this.highestMaximum) this.violated('No more threads live than maximumPoolSize');
  }

  accepted(task) {
    const entry = this.ledger.get(task);
    if (entry.acceptedAs !== undefined) this.violated('A task is accepted once');
    entry.acceptedAs = ++this.acceptedCount;
  }

  claimed({ task, thread }) {
    const entry = this.ledger.get(task);
    // One that a dead thread had claimed was already about to run.
    if (this.isPaused && entry.run === undefined) this.violated('No task starts during a pause');
    if (task.threadKey !== undefined && entry.resizeCount === this.resizeCount)
      this.expect("a threadKey's slot", thread.worker.slot, this.slotOf(task));
    entry.run = this.backend.claims.get(task);
  }

  began({ task }) {
    this.start(this.ledger.get(task));
  }

  start(entry) {
    if (entry.hasRun) this.violated('A task runs at most once');
    if (this.waitsForKey(entry))
      this.violated('A task starts only when those before it with its orderKey have stopped');
    entry.hasRun = true;
  }

  interrupted(task) {
    const entry = this.ledger.get(task);
    if (!entry.mayBeInterrupted && this.pool.lifecycle.state < STOP) this.violated('cancel(false) does not interrupt');
    entry.isInterrupted = true;
  }

  killing({ worker, isBlocked }) {
    if (!isBlocked && worker.abandoned.some(({ task }) => !this.ledger.get(task).isInterrupted))
      this.violated('Only a blocked thread is killed with a task that was not interrupted');
  }

  ended(entry, status) {
    if (entry.status !== undefined) this.violated('A task ends once');
    entry.status = status;
  }

  violated(rule) {
    this.violations.push(rule);
  }

  // Checks. Violations are collected, since the pool would catch what was thrown inside it.

  entries() {
    return [...this.ledger.values()];
  }

  runs() {
    return [...this.backend.threads.values()].flatMap(({ runs }) => runs);
  }

  outstanding() {
    return this.entries().filter(({ acceptedAs, status, task }) => acceptedAs && !status && task.state !== HANDED_OVER);
  }

  isInWorkload({ ranOnCaller, task }) {
    return !ranOnCaller && task.state !== HELD;
  }

  slotOf(task) {
    return slotOfKey(task.threadKey, this.pool.settings.keyedSlots);
  }

  waitsForKey(entry) {
    const { orderKey } = entry.task;
    const isStopped = ({ status, run, isOnCaller, task }) =>
      (status !== undefined || task.state === HANDED_OVER) && !isOnCaller && (run?.state ?? 'ended') === 'ended';
    const isBefore = (other) => other.task.orderKey === orderKey && other.acceptedAs < entry.acceptedAs;
    return orderKey !== undefined && this.entries().some((other) => isBefore(other) && !isStopped(other));
  }

  watchState(object, kind, table) {
    let { state } = object;
    const set = (next) => {
      if (next === state) return;
      transitionsSeen.add(`${kind} ${state} -> ${next}`);
      if (!table[state].includes(next)) this.violated(`No ${kind} goes from ${state} to ${next}`);
      if (kind === 'task' && next === HELD) this.ledger.get(object).wasHeld = true;
      state = next;
    };
    Object.defineProperty(object, 'state', { get: () => state, set });
  }

  expect(what, actual, expected) {
    if (actual !== expected) this.violated(`${what} is ${expected}, not ${actual}`);
  }

  check() {
    const { pool, backend, clock } = this;
    const { state } = pool.lifecycle;
    if (state < this.state) this.violated('The state only moves forward');
    this.state = state;
    if (state >= STOP && backend.open.length > 0) this.violated('No task can start after shutdownNow');
    if (state >= TIDYING && backend.threads.size > 0) this.violated('No thread outlives the pool');
    const byId = (tasks) => String(tasks.map(({ id }) => id).sort());
    this.expect(
      'what is published',
      byId(pool.workload.published()),
      byId([...backend.open, ...backend.claims.keys()]),
    );
    for (const { task, startedAt, thread } of this.runs()) {
      const isOverdue = clock.time - startedAt > task.timeoutMs + 2 && !thread.isKilled;
      if (isOverdue && !this.ledger.get(task).isInterrupted) this.violated('A task is interrupted at its timeout');
    }
    if (!pool.operations.hasNotifications) this.checkStats();
    if (this.violations.length > 0) throw new Error(`Broken: ${this.violations.join('\n')}`);
  }

  checkStats() {
    const stats = this.pool.snapshot();
    const entries = this.entries();
    const inWorkload = this.outstanding().filter(this.isInWorkload);
    const completed = entries.filter(
      ({ status, ranOnCaller, run }) => status !== undefined && !ranOnCaller && (run?.counts || status === 'failed'),
    );
    const isWaiting = ({ acceptedAs, status, task }) =>
      task.state === HELD || (!acceptedAs && !status && task.state !== HANDED_OVER);
    this.expect('activeCount + queueSize', stats.activeCount + stats.queueSize, inWorkload.length);
    this.expect('waitingCount', stats.waitingCount, count(entries, isWaiting));
    this.expect('completedTaskCount', stats.completedTaskCount, completed.length);
    this.expect(
      'failedTaskCount',
      stats.failedTaskCount,
      count(completed, ({ status }) => status !== 'fulfilled'),
    );
    this.expect('taskCount', stats.taskCount, completed.length + inWorkload.length);
    this.expect('uncaughtErrorCount', stats.uncaughtErrorCount, this.uncaught.length);
    if (this.scenario.hasPlugin && this.state < TERMINATED)
      this.expect('rejectedCount', stats.rejectedCount, this.calls.onRejected);
    if (!this.backend.hasEvents() && stats.activeCount < this.backend.claims.size)
      this.violated('Every task on a thread is active');
    const listed = this.pool.queuedTasks();
    this.expect('the number of queuedTasks()', listed.length, stats.queueSize);
    this.expect(
      'queuedBytes',
      stats.queuedBytes,
      listed.reduce((sum, { bytes }) => sum + bytes, 0),
    );
    if (this.state >= STOP) return;
    const members = count(this.workers, ({ state }) => ['delayed', 'starting', 'ready'].includes(state));
    this.expect('poolSize', stats.poolSize, members);
    if (members > this.highestMaximum) this.violated('The pool stays within maximumPoolSize');
  }

  checkEnd() {
    const { hasPlugin } = this.scenario;
    this.expect('the number of stored inputs', this.backend.prepared.size, 0);
    this.expect('the number of errors that nobody was given', this.unseenErrors.size, 0);
    this.expect('the number of unsettled promises', this.unsettled.size, 0);
    this.expect(
      'the number of timers that hold the process',
      count([...this.clock.timers], (timer) => timer.keepsProcessAlive),
      0,
    );
    if (hasPlugin)
      this.expect('the calls of onShutdown and terminated', `${this.calls.onShutdown} ${this.calls.terminated}`, '1 1');
    for (const { task, told, calls, status, hasRun, hasFuture, mustNotRun } of this.entries()) {
      if (status === undefined) this.violated(`Task ${task.id} ends`);
      if (hasFuture) this.expect(`how often task ${task.id} is told`, told.length, 1);
      if (hasFuture && 'value' in (told[0] ?? {})) this.expect('a result', hasRun && told[0].value, task.id);
      if (mustNotRun && hasRun) this.violated(`Task ${task.id} must not run`);
      if (hasPlugin && !mustNotRun) this.expect(`how often afterExecute sees task ${task.id}`, calls.afterExecute, 1);
      if (calls.beforeExecute > 1) this.violated('beforeExecute sees a task once');
    }
  }
}
