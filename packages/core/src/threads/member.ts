import type { ThreadExit } from '../api/thread-factory.js';
import {
  CLAIMED_AT,
  EXPIRED,
  hasValue,
  KIND_MASK,
  RETURNED,
  STARTED,
  THREW,
  VALUE_IN_MAIL,
  WANTS_INPUT,
  YIELDED,
} from '../channel/layout.js';
import type { OwnerMail, ThreadMail } from '../channel/mail.js';
import type { RecordReader } from '../channel/record-reader.js';
import { queueMicrotask } from '../platform/timers.js';
import type { Timer } from '../pool/crew.js';
import { crashError } from '../pool/exit-errors.js';
import type { Pool } from '../pool/pool.js';
import type { Worker } from '../pool/worker.js';
import { locateUncopyable } from '../uncopyable.js';
import { type PackedValue, pack, sendOwned, takeOwnership, unpack } from '../values/index.js';
import { Connection, type ConnectionListener } from './connection.js';
import { Courier } from './courier.js';
import type { ThreadCrew } from './thread-crew.js';
import type { ThreadTask } from './thread-task.js';

type Dying = Extract<ThreadMail, { type: 'dying' }>;

/** How long an exiting process waits for a thread that is busy with a timer of the user's. */
const PONG_MS = 1000;

/** The owner's side of one thread: turns its records, mail and exit into events of the pool. */
export class Member implements ConnectionListener {
  readonly worker: Worker;
  readonly id: number;
  readonly connection: Connection;
  /** It has the first if the thread shares memory, and otherwise the second. */
  readonly records: RecordReader | undefined;
  readonly courier: Courier | undefined;
  /** The ids of the chores that it has been given and has not finished. */
  readonly chores = new Set<number>();
  /** Keeps the process, and the pool, alive while it leaves. */
  hold: Timer | undefined = undefined;
  /** The size of the record last read, with its value. */
  lastRecordBytes = 0;
  private readonly crew: ThreadCrew;
  private readonly pool: Pool;
  private pongTimer: Timer | undefined = undefined;
  private completedAtPing = 0;
  private dying: Dying | undefined = undefined;
  /** The task whose input has been moved to the thread, and so cannot go to another. */
  private spentTask: ThreadTask | undefined = undefined;
  private readonly times: Float64Array;

  constructor(crew: ThreadCrew, worker: Worker) {
    this.crew = crew;
    this.pool = crew.pool;
    this.worker = worker;
    this.id = worker.info.id;
    this.connection = new Connection(crew.factory, worker.info.name, new WeakRef(this), crew.connections);
    this.records = this.connection.records;
    const { desk, thread } = this.connection;
    this.courier = desk === undefined ? new Courier(crew, this) : undefined;
    this.times = desk === undefined ? new Float64Array(CLAIMED_AT + 1) : new Float64Array(desk.buffer);
    worker.thread = thread;
    worker.info.threadId = thread.threadId;
    worker.info.pid = thread.pid;
  }

  /** Whether it would take a task that is published now. */
  get isAvailable(): boolean {
    const { worker } = this;
    return (
      worker.phase === 'ready' && worker.exitReason === undefined && this.chores.size === 0 && this.dying === undefined
    );
  }

  get claimedAt(): number {
    return this.times[CLAIMED_AT]!;
  }

  /** For a claim that the thread does not time itself. */
  noteClaim(): void {
    this.times[CLAIMED_AT] = this.pool.clock.now();
  }

  /** Handles the first unread record. True if another is known to follow. */
  readRecord(): boolean {
    const records = this.records!;
    const flags = records.kind;
    this.connection.catchUp(flags);
    const { startedAt, endedAt } = records;
    const task = this.crew.window.find(this.id, records.position);
    let kind = flags & KIND_MASK;
    let value: unknown;
    this.lastRecordBytes = records.bytes;
    try {
      if ((flags & VALUE_IN_MAIL) !== 0) {
        const parcel = this.connection.takeValue();
        this.lastRecordBytes = parcel.size;
        value = unpack(parcel);
      } else if (hasValue(kind)) value = records.value();
    } catch (error) {
      value = error;
      kind = this.unreadable(task, kind, error);
    }
    const more = records.advance();
    this.handle(task, kind, value, startedAt, endedAt);
    return more;
  }

  /** Sends the thread a task that the owner has claimed for it. */
  assign(task: ThreadTask): void {
    const { position, header, extras } = task;
    const ticket = { position, header, timeoutMs: extras?.timeoutMs ?? Infinity, startBy: extras?.startBy ?? Infinity };
    try {
      this.sendInput(task, { type: 'task', ticket, input: this.crew.inputs.packedOf(task) });
    } catch (error) {
      const now = this.claimedAt;
      this.crew.window.remove(task);
      // The pool is in the middle of publishing.
      queueMicrotask(() => {
        this.courier?.ended(Infinity);
        this.pool.taskFinished(task, this.worker, false, locateUncopyable(error, 'input', task.name), now, now);
        this.crew.changed();
      });
    }
  }

  receive(mail: Exclude<ThreadMail, { type: 'output' }>): void {
    const { crew, pool, worker } = this;
    switch (mail.type) {
      case 'record':
        this.handleSent(mail.kind, mail.value && unpack(mail.value), mail.startedAt, mail.endedAt);
        return;
      case 'hookFailed':
        pool.reportError(unpack(mail.error), {
          hook: mail.hook,
          taskName: mail.taskName,
          threadName: worker.info.name,
        });
        return;
      case 'pong':
        this.pongTimer?.cancel();
        return;
      case 'ready':
        pool.roster.threadReady(worker);
        break;
      case 'choreDone':
        crew.chores.done(this, mail.id, mail.succeeded, unpack(mail.value));
        break;
      case 'wornOut':
        pool.roster.threadWornOut(worker);
        break;
      case 'dying':
        this.dying = mail;
        if (this.records !== undefined) this.connection.send({ type: 'retire' });
        break;
      case 'unusedInput':
        if (this.spentTask?.parcel !== undefined) this.spentTask.parcel = mail.input;
        this.spentTask = undefined;
        return;
    }
    crew.dispatcher.recount();
  }

  /** The last task may have left a rejection that the thread has yet to notice. The process waits to hear of it. */
  beforeExit(): void {
    if (this.crew.daemon || this.worker.completed === this.completedAtPing) return;
    this.completedAtPing = this.worker.completed;
    this.pongTimer = this.pool.setTimer(() => this, PONG_MS);
    this.connection.send({ type: 'ping' });
  }

  exited(exit: ThreadExit): void {
    this.pongTimer?.cancel();
    const { dying } = this;
    const cause = dying?.error === undefined ? exit : { ...exit, error: unpack(dying.error), setUp: dying.setUp };
    if (this.courier !== undefined) this.failUnheard(this.courier.sent, cause);
    this.crew.exited(this, cause, (task) => dying?.running === false && task !== this.spentTask);
  }

  private handle(task: ThreadTask, kind: number, value: unknown, startedAt: number, endedAt: number): void {
    const { crew, pool } = this;
    if (kind === RETURNED || kind === THREW) {
      // It would keep the task's result alive.
      if (task === this.spentTask) this.spentTask = undefined;
      crew.window.remove(task);
      crew.lastTaskMs = endedAt - startedAt;
      pool.taskFinished(task, this.worker, kind === RETURNED, value, startedAt, endedAt);
    } else if (kind === YIELDED) task.extras!.stream!.push(value);
    else if (kind === WANTS_INPUT) this.mailInput(task);
    else if (kind === STARTED) pool.hooks.started(task, this.worker, startedAt);
    else if (kind === EXPIRED) {
      crew.window.remove(task);
      pool.taskExpired(task);
    }
  }

  private handleSent(kind: number, value: unknown, startedAt: number, endedAt: number): void {
    const courier = this.courier!;
    const task = courier.sent[0];
    // The pool forgets the task of a thread that it kills.
    if (task === undefined) return;
    if (kind !== YIELDED && kind !== STARTED) courier.ended(endedAt - startedAt);
    if (courier.sent.length > 0 && courier.sent[0] !== task) this.noteClaim();
    this.handle(task, kind, value, startedAt, endedAt);
    this.crew.changed();
  }

  /** A task that was followed by another has reported, so this finds one only if the line broke on the way. */
  private failUnheard(sent: ThreadTask[], exit: ThreadExit): void {
    this.crew.dispatcher.couriers.recall();
    const now = this.pool.clock.now();
    for (const task of sent.splice(0, sent.length - (this.worker.killed ? 0 : 1)))
      this.handle(task, THREW, crashError(this.worker, task, exit), now, now);
  }

  /** Decoding fails only if memory runs out. Returns the kind to treat the record as. */
  private unreadable(task: ThreadTask, kind: number, error: unknown): number {
    if (kind !== YIELDED) return THREW;
    this.pool.outcomes.abort(task, 'failed', error, false);
    return STARTED;
  }

  private mailInput(task: ThreadTask): void {
    // The request can be read after `dying` has been answered, and an input moved then would never come back.
    if (this.dying !== undefined) return;
    try {
      this.sendInput(task, { type: 'input', input: this.crew.inputs.packedOf(task) });
    } catch (error) {
      // The thread waits for some input, and will see the interrupt before it would use it.
      this.pool.outcomes.abort(task, 'failed', locateUncopyable(error, 'input', task.name), false);
      this.connection.send({ type: 'input', input: pack([]) });
    }
  }

  private sendInput(task: ThreadTask, mail: OwnerMail & { readonly input: PackedValue }): void {
    // Buffers stay readable here if a plugin may rescue the task, or if sending copies them anyway.
    const keepsBuffers = this.records === undefined || this.pool.hooks.rescues;
    const send = (): void => {
      const { transfer } = mail.input;
      const moved = keepsBuffers ? transfer?.filter((item) => !(item instanceof ArrayBuffer)) : transfer;
      this.spentTask = moved?.length ? task : undefined;
      this.connection.send(mail, moved);
    };
    const callersOwn = task.takeTransferList();
    this.noteClaim();
    if (callersOwn === undefined) send();
    else if (keepsBuffers) {
      takeOwnership(mail.input, callersOwn);
      send();
    } else sendOwned(mail.input, callersOwn, send);
  }
}
