import type { OwnerConnection } from '../api/thread-factory.js';
import { CancellationError } from '../errors.js';
import { enableCompileCache } from '../platform/compile-cache.js';
import { TimeSlice } from '../platform/event-loop.js';
import { adviceFor, loadModule } from '../platform/load-module.js';
import { forwardOutput, keepOutputOpen } from '../platform/thread-output.js';
import { DeathWatch } from '../platform/thread-process.js';
import { machineTime } from '../platform/timers.js';
import { CURRENT_THREAD, type CurrentThread } from '../thread.js';
import { type ControlMessage, SEEN, type SetUpFailure, type StartMessage } from '../transport/protocol.js';
import { type PackedValue, packThrown } from '../values/index.js';
import type { Link, LinkListener } from './link.js';
import { MessageLink } from './message-link.js';
import { nap } from './nap.js';
import { Places } from './places.js';
import { Recycling } from './recycling.js';
import { type ReportFailure, Requests } from './requests.js';
import { Runs } from './runs.js';
import { sendThrown } from './send-thrown.js';
import { SetupSteps } from './setup-steps.js';
import { SharedLink } from './shared-link.js';
import { type Appetite, TaskLoop } from './task-loop.js';
import { TaskTable } from './task-table.js';
import { ThreadPlugins } from './thread-plugins.js';

/** How long a dying thread waits for an owner that is too busy to answer. */
const LAST_MESSAGE_MS = 1000;

/** One thread's life: set up, run tasks and set-up steps until told to retire, tear down. */
export class Thread implements LinkListener {
  readonly link: Link;
  private readonly start: StartMessage;
  private readonly connection: OwnerConnection;
  private readonly timeSlice: TimeSlice;
  private readonly table: TaskTable;
  private readonly plugins: ThreadPlugins;
  private readonly places: Places;
  private readonly requests: Requests;
  private readonly runs: Runs;
  private readonly steps: SetupSteps;
  private readonly loop: TaskLoop;
  private readonly deathWatch: DeathWatch;
  /** Set while it does something other than tasks: starting, a set-up step, or tearing down. */
  private isOccupied = true;
  /** A `'recycling'` thread finishes its tasks, and is then `'worn out'` until the owner has it retire. */
  private future: 'staying' | 'recycling' | 'worn out' | 'retiring' = 'staying';

  constructor(start: StartMessage, connection: OwnerConnection) {
    const { name, tasksPerThread, clockOrigin } = start;
    const sharesThread = tasksPerThread > 1;
    const timeSlice = new TimeSlice(() => machineTime() - clockOrigin);
    const link =
      start.shared === undefined ? new MessageLink(connection, this) : new SharedLink(start, timeSlice.now, this);
    const table = new TaskTable(start.names);
    const plugins = new ThreadPlugins(name, this.reportFailure);
    const places = new Places(link, tasksPerThread);
    const requests = new Requests(link, places, this.reportFailure);
    const runs = new Runs({
      threadName: name,
      link,
      places,
      requests,
      table,
      plugins,
      timeSlice,
      sharesThread,
      wake: this.wake,
      ended: () => this.loop.wakeAfterRun(),
    });
    const recycling = start.recycle && new Recycling(start.recycle);
    this.start = start;
    this.connection = connection;
    this.link = link;
    this.timeSlice = timeSlice;
    this.table = table;
    this.plugins = plugins;
    this.places = places;
    this.requests = requests;
    this.runs = runs;
    this.deathWatch = new DeathWatch(
      connection.inline === undefined,
      () => this.announceDeath(undefined),
      (error) => this.die(error),
    );
    this.steps = new SetupSteps({
      link,
      runs,
      table,
      plugins,
      asPlugin: (install) => this.deathWatch.asBystander(install),
    });
    const beginning = recycling && (() => recycling.isLastTask() && this.recycle());
    const review = (): Appetite => this.review();
    this.loop = new TaskLoop({
      link,
      places,
      requests,
      runs,
      table,
      timeSlice,
      sharesThread,
      review,
      beginning,
    });
    if (recycling !== undefined) runs.beforeOutcome = () => this.checkWear(recycling);
  }

  async live(): Promise<void> {
    const { start, link, steps } = this;
    const { name, slot, poolName } = start;
    const current: CurrentThread = {
      name,
      slot,
      poolName,
      onTearDown: (callback) => this.plugins.onTearDown(callback),
    };
    Reflect.set(globalThis, CURRENT_THREAD, Object.freeze(current));
    if (start.shared !== undefined) forwardOutput((message) => link.send(message), new Int32Array(start.shared.memory));
    if (this.connection.inline === undefined) keepOutputOpen();
    if (start.compileCache !== undefined) enableCompileCache(start.compileCache);
    await this.occupy(async () => {
      for (const step of start.installs) await steps.run(step);
      this.table.module = await this.loadTasks();
      for (const step of start.replays) await steps.run(step);
      // A stray rejection from loading must fail the start, and not the first task.
      await this.timeSlice.yield();
      if (!this.runs.isDying) link.send({ type: 'ready' });
    });
  }

  receive(message: ControlMessage): void {
    if (message.type === 'name') this.table.addName(message.name);
    else if (message.type === 'step') this.steps.waiting.push(message.step);
    else if (message.type === 'interrupt') this.runs.interrupt(message);
    else if (message.type === 'credit') this.runs.addCredit(message.runId, message.count, message.bytes);
    else if (message.type === 'stop') this.steps.stop(new CancellationError(message.message));
    else if (message.type === 'recycle') this.recycle();
    else if (message.type === 'retire') this.future = 'retiring';
    else this.timeSlice.yieldThen(() => this.runs.isDying || this.link.send({ type: 'pong' }));
  }

  replied(request: number, kind: number, read: () => unknown): void {
    if (kind === SEEN) this.places.unseenPauses--;
    else this.requests.replied(request, kind, read);
  }

  readonly wake = (): void => this.loop.wake();

  private readonly reportFailure: ReportFailure = (hook, thrown, taskName) =>
    sendThrown(thrown, (error) => this.link.send({ type: 'failure', hook, taskName, error: packThrown(error) }));

  private review(): Appetite {
    const { link, places, steps } = this;
    if (this.isOccupied || this.runs.isDying) return 'none';
    if (steps.waiting.length === 0 && this.future === 'staying') return 'all';
    // A task that is already the thread's own came before the step, and its clock may be running.
    if (places.heldCount > 0 || link.assigned.length > 0 || link.awaitsInput) return 'own';
    if (steps.waiting.length > 0) void this.occupy(() => steps.run(steps.waiting.shift()!));
    else if (places.open.size > 0) return this.future === 'recycling' ? 'awaited' : 'own';
    else if (this.future === 'retiring') void this.occupy(() => this.tearDown());
    else this.announceWornOut();
    return this.isOccupied ? 'none' : 'own';
  }

  /** Runs `body` with no task beside it but paused ones. If it fails, the thread must not go on. */
  private async occupy(body: () => Promise<void>): Promise<void> {
    this.isOccupied = true;
    try {
      await body();
    } catch (error) {
      await this.plugins.tearDown();
      return this.die(error, { advice: adviceFor(error) });
    }
    this.isOccupied = false;
    this.loop.wakeAfterRun();
  }

  /** As in a program of its own, an `await` that nothing is left to settle ends the thread. */
  private async loadTasks(): Promise<object> {
    const { link, start } = this;
    const given = this.connection.inline?.tasks(start.tasks);
    if (given !== undefined) return given;
    const giveUp = (): void =>
      this.die(new Error(`A top-level await in ${start.tasks}, or in a module that it imports, can never settle`));
    link.keepAlive(false);
    try {
      return await this.deathWatch.unlessStranded(() => loadModule(start.tasks), giveUp);
    } finally {
      link.keepAlive(true);
    }
  }

  private async tearDown(): Promise<void> {
    // Lets a stray rejection from the last task come to light.
    await this.timeSlice.yield();
    if (this.runs.isDying) return;
    await this.plugins.tearDown();
    this.connection.exit(0);
    this.runs.isDying = true;
  }

  private recycle(): void {
    if (this.future === 'staying') this.future = 'recycling';
    this.loop.wake();
  }

  /** The owner hears of it before the last outcome, so that it gives this thread no other task. */
  private checkWear(recycling: Recycling): void {
    if (recycling.isHeapTooLarge()) this.recycle();
    if (this.places.open.size === 0) this.announceWornOut();
  }

  private announceWornOut(): void {
    if (this.future !== 'recycling') return;
    this.future = 'worn out';
    this.link.send({ type: 'wornOut' });
  }

  private die(error: unknown, setUp?: SetUpFailure): void {
    if (this.runs.isDying) return;
    sendThrown(error, (sendable) => this.announceDeath(packThrown(sendable), setUp));
    this.connection.exit(1);
  }

  private announceDeath(error: PackedValue | undefined, setUp?: SetUpFailure): void {
    const { runs, link } = this;
    if (runs.isDying) return;
    const begun = runs.begun();
    link.send({ type: 'dying', begun, error, setUp });
    runs.isDying = true;
    if (this.start.shared !== undefined && (begun.length === 0 || link.awaitsInput)) this.giveBackInputs();
  }

  /** An input may have been moved here, or be on its way. The owner answers `dying` with `retire`, and sends none after. */
  private giveBackInputs(): void {
    const { link, timeSlice } = this;
    const deadline = timeSlice.now() + LAST_MESSAGE_MS;
    for (link.poll(); this.future !== 'retiring' && timeSlice.now() < deadline; link.poll()) nap(1);
    for (const { ticket, input } of link.assigned)
      link.send({ type: 'unusedInput', runId: ticket.runId, input }, input.transfer);
  }
}
