/** A wait as long as this is a safety net. It never ends here, so that it cannot hide a lost wake-up. */
const NEVER_MS = 20;
/** Time passes only between turns of the event loop. */
const TURN_MS = 30;
const MOST_NEW_STEPS = 2000;
const HALT = new Error('The actor can go no further');

/** The execution that is going on. There is one at a time. */
export let current = null;

const promiseJobs = () => new Promise((resolve) => queueMicrotask(() => process.nextTick(resolve)));

/** Runs an actor's code through its history, and on from there for as long as it can go alone, noting each step. */
export async function execute(actor, world) {
  current = new Execution(actor, world);
  await current.run();
}

/** One actor's process: its event loop, its clock, and its only way to what the actors share. */
class Execution {
  time = 0;
  ticks = [];
  immediates = [];
  timers = new Set();
  /** By the port's name. */
  listeners = new Map();
  nameCount = 0;
  newSteps = 0;
  isHalted = false;
  /** The steps that a fault has put off. */
  late = [];
  /** What the history's steps gave, latest first. */
  script = [];

  constructor(actor, world) {
    this.actor = actor;
    this.world = world;
    this.history = actor.history;
    for (let { history } = actor; history.before !== undefined; history = history.before)
      this.script.push(history.learnt);
  }

  async run() {
    this.ticks.push(this.actor.program);
    while (!this.isHalted) {
      while (this.ticks.length > 0) {
        for (const tick of this.ticks.splice(0)) this.guard(tick);
        await promiseJobs();
      }
      this.guard(() => this.takeEvent());
    }
  }

  guard(callback) {
    try {
      if (!this.isHalted) callback();
    } catch (error) {
      this.fail(error);
    }
  }

  fail(error) {
    if (!this.isHalted && this.script.length > 0) throw new Error('The actor did not repeat itself', { cause: error });
    if (!this.isHalted) this.history.step = { kind: 'fail', value: error.stack };
    this.isHalted = true;
  }

  takeEvent() {
    const timers = [...this.timers].sort((one, other) => one.dueAt - other.dueAt);
    const ownEvents = [...(this.immediates.length > 0 ? ['turn'] : []), ...(timers.length > 0 ? ['timer'] : [])];
    const [source, message] = this.waitFor([...this.listeners.keys()], ownEvents).split('\n');
    if (source === 'turn') {
      this.time += TURN_MS;
      this.ticks.push(...this.immediates.splice(0));
    } else if (source === 'timer') {
      this.timers.delete(timers[0]);
      this.time = Math.max(this.time, timers[0].dueAt);
      this.ticks.push(timers[0].callback);
    } else this.ticks.push(() => this.listeners.get(source)(message));
  }

  setTimer(callback, delayMs) {
    const timer = { dueAt: this.time + Math.max(1, delayMs), callback };
    if (delayMs < NEVER_MS) this.timers.add(timer);
    return { cancel: () => this.timers.delete(timer) };
  }

  /** False if it timed out. */
  block(port, timeoutMs) {
    const wasWoken = this.waitFor([port], timeoutMs < NEVER_MS ? ['timeout'] : []) !== 'timeout';
    if (!wasWoken) this.time += timeoutMs;
    return wasWoken;
  }

  waitFor(ports, ownEvents) {
    this.catchUp();
    return this.perform(() => ({ kind: 'event', ports: ports.map((port) => this.world.cell(port)), ownEvents }));
  }

  /** `value` and `expected` are as `World.take` reads them. */
  step(kind, name, value, expected) {
    const { isLate, splitsSwaps } = this.actor.fault;
    const perform = () => this.perform(() => ({ kind, cell: this.world.cell(name), value, expected }));
    if (kind === 'wait') this.catchUp();
    if (isLate?.(kind, name, value)) return void this.late.push(perform);
    if (kind !== 'compareExchange' || !splitsSwaps) return perform();
    const before = this.step('load', name);
    if (before === expected) this.step('store', name, value);
    return before;
  }

  catchUp() {
    for (const perform of this.late.splice(0)) perform();
  }

  perform(describe) {
    if (this.isHalted) throw HALT;
    if (this.script.length > 0) return this.script.pop();
    if (++this.newSteps > MOST_NEW_STEPS) throw new Error('It never waits');
    const step = describe();
    const choices = this.world.choices(step);
    this.history.step = step;
    if (choices.length === 0 || (step.kind === 'event' && this.actor.isDead.value)) {
      this.isHalted = true;
      throw HALT;
    }
    const learnt = this.world.take(this.actor, step, choices[0]);
    this.history = this.history.after(learnt);
    return learnt;
  }
}
