import type { OwnerConnection } from '../api/thread-factory.js';
import { BY_MESSAGE, NAME_SHIFT } from '../channel/layout.js';
import type { Chore, OwnerMail, SetUpFailure, StartMail } from '../channel/mail.js';
import { Context } from '../context.js';
import { CancellationError } from '../errors.js';
import { locateUncopyable } from '../uncopyable.js';
import { type PackedValue, pack, packThrown, unpack } from '../values/index.js';
import type { Link } from './link.js';
import { adviceFor, loadModule } from './load.js';
import { MessageLink } from './message-link.js';
import { forwardOutput, keepOutputOpen } from './output.js';
import { ownerClock, Pacer } from './pacer.js';
import { Runner } from './runner.js';
import { sendThrown } from './send-thrown.js';
import { SharedLink } from './shared-link.js';
import { TaskTable } from './task-table.js';
import { ThreadPlugins } from './thread-plugins.js';
import { watchWear } from './wear.js';

/** How long a dying thread waits for an owner that is too busy to answer. */
const LAST_MAIL_MS = 1000;

/** One thread's life: set up, do chores and tasks until told to retire, tear down. */
export class Thread {
  private readonly start: StartMail;
  private readonly connection: OwnerConnection;
  private readonly link: Link;
  private readonly pacer: Pacer;
  private readonly table: TaskTable;
  private readonly plugins: ThreadPlugins;
  private readonly runner: Runner;
  private readonly chores: Chore[] = [];
  /** The `uncaughtException` listeners that are not the task module's: this thread's own, preloads' and plugins'. */
  private readonly bystanders = new Set<unknown>();
  private retiring = false;
  private broadcastContext: Context | undefined = undefined;
  private stopReason: Error | undefined = undefined;
  /** The input of a task that the owner has claimed for this thread, until it begins. `link.ticket` has the rest. */
  private assigned: PackedValue | undefined = undefined;
  private hasNews = false;

  constructor(start: StartMail, connection: OwnerConnection) {
    const now = ownerClock(start.clockOrigin);
    const link =
      start.shared === undefined
        ? new MessageLink(connection)
        : new SharedLink(start.id, start.shared, now, (mail) => this.receive(mail));
    this.start = start;
    this.connection = connection;
    this.link = link;
    this.pacer = new Pacer(link, now);
    this.table = new TaskTable(start.names);
    this.plugins = new ThreadPlugins(start.name, (hook, thrown, taskName) =>
      sendThrown(thrown, (error) => link.send({ type: 'hookFailed', hook, taskName, error: packThrown(error) })),
    );
    const beforeOutcome = start.recycle && watchWear(start.recycle, () => this.wearOut());
    this.runner = new Runner({
      threadName: start.name,
      link,
      pacer: this.pacer,
      table: this.table,
      plugins: this.plugins,
      beforeOutcome,
    });
  }

  async live(): Promise<void> {
    const { start, link, runner } = this;
    if (start.shared !== undefined) forwardOutput(link, new Int32Array(start.shared.desk));
    keepOutputOpen();
    process.on('exit', () => this.announceDeath(undefined));
    process.on('uncaughtException', (error) => {
      // With a listener of its own, the task module has taken charge of these, as it could in any Node program.
      const listeners = process.listeners('uncaughtException');
      if (listeners.every((listener) => this.bystanders.has(listener))) this.die(error);
    });
    for (const listener of process.listeners('uncaughtException')) this.bystanders.add(listener);
    try {
      for (const chore of start.installs) await this.doChore(chore);
      this.table.module = await this.loadTasks();
      for (const chore of start.replays) await this.doChore(chore);
      // A stray rejection from loading must fail the start, and not the first task.
      await this.pacer.nextTurn();
      if (runner.dying) return;
      link.send({ type: 'ready' });
      while (!runner.dying) {
        this.hasNews = false;
        // The owner assigns a task only to a thread with no chores, so that task came first, and its clock is running.
        if (this.chores.length > 0 && this.assigned === undefined) await this.doChore(this.chores.shift()!);
        else if (this.mustStop()) break;
        else await this.runTasks();
      }
      // Lets a stray rejection from the last task come to light.
      await this.pacer.nextTurn();
      if (runner.dying) return;
      await this.plugins.uninstallAll();
      this.connection.exit(0);
    } catch (error) {
      await this.plugins.uninstallAll();
      this.die(error, { advice: adviceFor(error) });
    }
  }

  receive(mail: OwnerMail): void {
    if (this.link instanceof MessageLink) this.link.receive(mail);
    if (mail.type === 'name') this.table.addName(mail.name);
    else if (mail.type === 'chore') this.chores.push(mail.chore);
    else if (mail.type === 'retire') this.retiring = true;
    else if (mail.type === 'stop') {
      this.stopReason = new CancellationError(mail.message);
      this.broadcastContext?.interrupt(this.stopReason);
    } else if (mail.type === 'ping') void this.answerPing();
    else if (mail.type === 'task') {
      Object.assign(this.link.ticket, mail.ticket);
      this.assigned = mail.input;
    } else if (mail.type !== 'ahead') this.runner.receive(mail);
    this.hasNews = true;
    this.pacer.mailArrived();
  }

  /** As in a program of its own, an `await` that nothing is left to settle ends the thread. */
  private async loadTasks(): Promise<object> {
    const { link, start } = this;
    const giveUp = (): void =>
      this.die(new Error(`A top-level await in ${start.tasks}, or in a module that it imports, can never settle`));
    process.on('beforeExit', giveUp);
    link.keepAlive(false);
    try {
      return await loadModule(start.tasks);
    } finally {
      link.keepAlive(true);
      process.off('beforeExit', giveUp);
    }
  }

  private async answerPing(): Promise<void> {
    await this.pacer.nextTurn();
    if (!this.runner.dying) this.link.send({ type: 'pong' });
  }

  /** A task that the owner has claimed for this thread must still be run. */
  private mustStop(): boolean {
    return this.retiring && this.assigned === undefined;
  }

  /** The hot loop. Returns when there is something to wait for, or mail has come. */
  private runTasks(): Promise<void> | undefined {
    const { link, pacer, runner, table } = this;
    for (;;) {
      const { assigned } = this;
      const found = assigned !== undefined || link.peek();
      // Rule 6: mail is read after the task is seen and before it is claimed.
      link.poll();
      if (this.hasNews) return undefined;
      const now = pacer.now();
      if (pacer.isTurnOver(now)) return pacer.nextTurn();
      if (!found) {
        if (link.linger()) continue;
        return pacer.sleep();
      }
      const task = table.byNumber(link.ticket.header >> NAME_SHIFT);
      // Node finds an unhandled rejection only between turns. An earlier task's must not fail this one.
      const mayWait = task.isAsync !== false || (assigned === undefined && (link.ticket.header & BY_MESSAGE) !== 0);
      if (mayWait && pacer.ranInThisTurn) return pacer.nextTurn();
      if (!link.hasRoom()) return pacer.waitForRoom();
      if (assigned !== undefined) this.assigned = undefined;
      else if (!link.claim(now)) continue;
      pacer.ranInThisTurn = true;
      const running = runner.run(task, now, assigned);
      // Chores, or the order to retire, may have been put off for an assigned task.
      if (running !== undefined || assigned !== undefined) return running;
    }
  }

  /** Throws only if the chore is required. */
  private async doChore(chore: Chore): Promise<void> {
    const done = (succeeded: boolean, value: PackedValue): void =>
      this.link.send({ type: 'choreDone', id: chore.id, succeeded, value }, value.transfer);
    try {
      let result: unknown;
      if (chore.kind === 'install') await this.install(chore);
      else if (chore.kind === 'uninstall') await this.plugins.uninstall(chore.installId);
      else result = await this.runBroadcast(chore);
      this.pacer.ranInThisTurn = true;
      try {
        done(true, pack(chore.required ? undefined : result));
      } catch (error) {
        throw locateUncopyable(error, 'result', chore.kind === 'broadcast' ? chore.name : chore.kind);
      }
    } catch (error) {
      if (chore.required) throw error;
      sendThrown(error, (sendable) => done(false, packThrown(sendable)));
    } finally {
      this.broadcastContext = undefined;
    }
  }

  private async install({ id, module, options }: Chore & { kind: 'install' }): Promise<void> {
    const earlier = process.listeners('uncaughtException');
    await this.plugins.install(id, module, unpack(options));
    for (const listener of process.listeners('uncaughtException'))
      if (!earlier.includes(listener)) this.bystanders.add(listener);
  }

  private runBroadcast({ name, input, required }: Chore & { kind: 'broadcast' }): unknown {
    const context = new Context(this.start.name, this.runner);
    // A replay that gave way would look like a failure to start.
    if (!required) {
      this.link.poll();
      if (this.stopReason !== undefined) throw this.stopReason;
      this.broadcastContext = context;
    }
    return this.table.byName(name).run(unpack(input), context);
  }

  /** Sent before the task's outcome, so that the owner gives this thread no other. */
  private wearOut(): void {
    this.receive({ type: 'retire' });
    this.link.send({ type: 'wornOut' });
  }

  private die(error: unknown, setUp?: SetUpFailure): void {
    if (this.runner.dying) return;
    sendThrown(error, (sendable) => this.announceDeath(packThrown(sendable), setUp));
    this.connection.exit(1);
  }

  private announceDeath(error: PackedValue | undefined, setUp?: SetUpFailure): void {
    if (this.runner.dying) return;
    this.link.send({ type: 'dying', running: this.runner.context !== undefined, error, setUp });
    this.runner.dying = true;
    if (this.start.shared !== undefined && this.runner.context === undefined) this.giveBackInput();
  }

  /** An input may have been moved here, or be on its way. The owner answers `dying` with `retire`, and sends none after. */
  private giveBackInput(): void {
    const nap = new Int32Array(new SharedArrayBuffer(4));
    const deadline = this.pacer.now() + LAST_MAIL_MS;
    for (this.link.poll(); !this.retiring && this.pacer.now() < deadline; this.link.poll()) Atomics.wait(nap, 0, 0, 1);
    const input = this.assigned ?? this.runner.mailedInput;
    if (input !== undefined) this.link.send({ type: 'unusedInput', input }, input.transfer);
  }
}
