import { execute } from './execution.js';
import { World } from './world.js';

/*
 * Tries every order in which the owner and its threads can take their steps, up to a bound. A step is one access to a
 * word of shared memory or to a port, or the event loop's choice of its next event.
 *
 * JavaScript cannot be suspended in the middle of a call. But an actor's next step depends only on what its earlier
 * steps gave it. So each actor's behaviour is kept as a tree of such histories, and where the search leaves the tree,
 * the actor's real code is run afresh and given that history.
 *
 * The bound is on detours. One is to preempt an actor that could go on, or to have an event loop take another event
 * than its first. Any actor may follow one that has to wait, at no cost. (Musuvathi and Qadeer's context bounding.)
 */

const MOST_STEPS = 3000;

/** One point in an actor's life. `step` is what it does next, and is undefined until its code has been run that far. */
class History {
  static count = 0;
  id = History.count++;
  step = undefined;
  continuations = undefined;

  constructor(before, learnt) {
    this.before = before;
    this.learnt = learnt;
  }

  after(learnt) {
    this.continuations ??= new Map();
    if (!this.continuations.has(learnt)) this.continuations.set(learnt, new History(this, learnt));
    return this.continuations.get(learnt);
  }
}

export class Violation extends Error {}

/**
 * `programs` maps each actor's name to its code, the owner first. They run undisturbed until all wait, and the port `go`
 * is then sent a message. From there every schedule must end with the cell `done` set. Throws a `Violation`, with
 * the schedule, otherwise. Returns how many states it has seen.
 */
export async function explore(programs, { detours, deaths = 0, fault = {} }) {
  const world = new World();
  const actors = Object.entries(programs).map(([name, program], index) => ({
    name,
    program,
    fault,
    bit: 1 << index,
    history: new History(),
    isDead: world.cell(`${name} is dead`),
    isTerminated: world.cell(`${name} is terminated`),
  }));
  const [owner] = actors;
  const trace = [];
  const visited = new Map();

  function violation(what) {
    const lines = trace.map(({ actor, step, learnt }) =>
      [
        `${actor.name}:`,
        step.kind,
        step.cell?.name,
        typeof step.value === 'object' ? '' : step.value,
        '->',
        learnt,
      ].join(' '),
    );
    return new Violation(`${what}\n${lines.join('\n')}`);
  }

  async function learnNextStep(actor) {
    const { length } = world.log;
    await execute(actor, world);
    world.undoTo(length);
  }

  /** Takes a step and the private ones that follow it. False if it has to stop where the actor's tree ends. */
  function advance(actor, first, choice) {
    for (let step = first; step !== undefined; step = actor.history.step) {
      if (step.kind === 'fail') throw violation(`${actor.name} failed: ${step.value}`);
      if (step !== first && !world.isPrivate(actor, step)) return true;
      const learnt = world.take(actor, step, choice);
      if (trace.push({ actor, step, learnt }) > MOST_STEPS) throw violation('It never comes to rest');
      if (step.kind === 'exit') return true;
      actor.history = actor.history.after(learnt);
    }
    return false;
  }

  async function finishAdvance(actor) {
    do await learnNextStep(actor);
    while (world.isPrivate(actor, actor.history.step) && !advance(actor, actor.history.step));
    if (actor.history.step.kind === 'fail') advance(actor, actor.history.step);
  }

  function movesAfter(last) {
    const moves = [];
    for (const actor of actors) {
      if (actor.isDead.value) continue;
      const { step } = actor.history;
      // As in Node, a terminated thread may take any number of steps before it dies.
      if (actor.isTerminated.value) moves.push({ actor, step: DEATH, cost: 0 });
      for (const [index, choice] of world.choices(step).entries())
        moves.push({ actor, step, choice, cost: Math.min(index, 1) });
    }
    if (moves.some(({ actor }) => actor === last)) for (const move of moves) if (move.actor !== last) move.cost++;
    return moves;
  }

  async function visit(last, detoursLeft, deathsLeft) {
    // With no choice left but where it has to wait, the last actor runs on to there.
    const mustGoOn = detoursLeft === 0 && (deathsLeft === 0 || last === owner) && !last.isTerminated.value;
    while (mustGoOn && !last.isDead.value && last.history.step.kind !== 'event')
      if (!advance(last, last.history.step)) await finishAdvance(last);

    let key = `${last.bit} ${deathsLeft}`;
    for (const { history, isDead } of actors) key += isDead.value ? ` ${-history.id}` : ` ${history.id}`;
    for (const { value } of world.contended) key += ` ${value}`;
    if (visited.get(key) >= detoursLeft) return;
    visited.set(key, detoursLeft);

    const moves = movesAfter(last);
    if (moves.length === 0 && !world.cell('done').value) throw violation('All wait, and the work is not done');
    // A thread that died at a later time would have taken no step meanwhile, so it is enough to try at the start
    // and after each of its steps.
    const mortal = deathsLeft === 0 ? [] : trace.length === 0 ? actors : [last];
    for (const actor of mortal)
      if (actor !== owner && !actor.isDead.value) moves.push({ actor, step: DEATH, cost: 0, dies: true });
    for (const { actor, step, choice, cost, dies } of moves) {
      if (cost > detoursLeft) continue;
      const before = { history: actor.history, log: world.log.length, trace: trace.length };
      if (!advance(actor, step, choice)) await finishAdvance(actor);
      await visit(actor, detoursLeft - cost, dies ? deathsLeft - 1 : deathsLeft);
      actor.history = before.history;
      world.undoTo(before.log);
      trace.length = before.trace;
    }
  }

  for (const actor of actors) await learnNextStep(actor);
  for (let moves = movesAfter(owner); moves.length > 0; ) {
    const { actor, step, choice } = moves.find(({ cost }) => cost === 0);
    if (!advance(actor, step, choice)) await finishAdvance(actor);
    moves = movesAfter(actor);
  }
  trace.length = 0;
  world.write(owner, world.cell('go'), '{}\n');
  world.forgetSharing();
  // The simplest schedules come first. A step that was taken for private may turn out not to be, and the last search is
  // then made again.
  for (let bound = 0, known = 0; bound <= detours || known !== world.sharingCount; bound++) {
    known = world.sharingCount;
    visited.clear();
    await visit(owner, Math.min(bound, detours), deaths);
  }
  return visited.size;
}

const DEATH = { kind: 'exit', value: 1 };
