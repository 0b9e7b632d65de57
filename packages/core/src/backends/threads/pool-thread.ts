import type { Callbacks } from '../../api/task-types.js';
import type { Thread, ThreadExit, ThreadFactory } from '../../api/thread-factory.js';
import type { Timer } from '../../platform/clock.js';
import type { BackendEvents, WorkerExit } from '../../pool/backend.js';
import { ENDED } from '../../pool/task.js';
import type { Worker } from '../../pool/worker.js';
import type { Endpoint, Intake, Peer } from '../../transport/endpoint.js';
import {
  CALL,
  CANCEL,
  type DyingMessage,
  EXPIRED,
  type OutputMessage,
  type OwnerMessage,
  PAUSED,
  PROGRESS,
  RESUMED,
  RETURNED,
  STARTED,
  SUBMIT,
  THREW,
  type ThreadMessage,
  YIELDED,
} from '../../transport/protocol.js';
import type { ThreadTask } from '../../transport/thread-task.js';
import type { Transports } from '../../transport/transports.js';
import { locateUncopyable } from '../../uncopyable.js';
import { type Transferable, unpack } from '../../values/index.js';
import { tellProgress } from '../callbacks.js';
import type { Broadcasts } from './broadcasts.js';
import { Connection, type ConnectionListener } from './connection.js';
import { type Request, Requests } from './requests.js';

/** How long an exiting process waits for a thread that is busy with a timer of the user's. */
const PONG_MS = 1000;

/** What a thread needs of its backend. */
export interface ThreadOwner {
  readonly events: BackendEvents;
  readonly factory: ThreadFactory;
  readonly callbacks: Callbacks | undefined;
  readonly connections: Set<Connection>;
  readonly daemon: boolean;
  readonly broadcasts: Pick<Broadcasts, 'asyncContextOn'>;
  stepDone(thread: PoolThread, id: number, succeeded: boolean, value: unknown): void;
  exited(thread: PoolThread, exit: WorkerExit, dying: DyingMessage | undefined): void;
}

/** The owner's side of one thread: turns its records, messages and exit into events of the pool. */
export class PoolThread implements Peer, ConnectionListener {
  readonly worker: Worker;
  readonly id: number;
  readonly slot: number;
  readonly connection: Connection;
  readonly thread: Thread;
  readonly endpoint: Endpoint;
  /** The ids of the set-up steps that it has been given and has not finished. */
  readonly steps = new Set<number>();
  isRecycling = false;
  /** Keeps the process, and the pool, alive while it leaves. */
  hold: Timer | undefined = undefined;
  /** How many pings it has yet to answer. */
  pingsOut = 0;
  private readonly owner: ThreadOwner;
  private readonly events: BackendEvents;
  private readonly transports: Transports;
  private readonly requests: Requests;
  private isRemoved = false;
  private pongTimer: Timer | undefined = undefined;
  private completedAtPing = 0;
  private dying: DyingMessage | undefined = undefined;

  /** Throws what the factory throws. */
  constructor(owner: ThreadOwner, transports: Transports, worker: Worker) {
    this.owner = owner;
    this.events = owner.events;
    this.transports = transports;
    this.worker = worker;
    this.id = worker.info.id;
    this.slot = worker.slot;
    this.connection = new Connection(owner.factory, worker.info.name, worker.slot, this, owner.connections);
    this.thread = this.connection.thread;
    this.endpoint = transports.add(this, this.connection.port);
    this.requests = new Requests(this.endpoint, owner.events, owner.callbacks);
    worker.info.threadId = this.thread.threadId;
    worker.info.pid = this.thread.pid;
  }

  get intake(): Intake {
    const { state } = this.worker;
    if (this.dying !== undefined || (state !== 'ready' && state !== 'starting')) return 'closed';
    if (this.steps.size > 0) return 'busy';
    return this.isRecycling ? 'recycling' : state === 'ready' ? 'open' : 'starting';
  }

  send(message: OwnerMessage, transfer?: readonly Transferable[]): void {
    this.connection.send(message, transfer);
  }

  ping(): void {
    this.pingsOut++;
    this.send({ type: 'ping' });
  }

  /**
   * From now on none of its records is read. Returns the tasks that it may have begun, which are still in their windows.
   * A killed thread runs on for a moment, and may claim a task or half wake the owner, so call this again at its exit.
   */
  remove(): ThreadTask[] {
    this.isRemoved = true;
    this.requests.endpoint = undefined;
    const tasks = this.transports.remove(this.endpoint).filter(({ state }) => state !== ENDED);
    for (const task of tasks) task.startedAt ??= this.endpoint.startedAt(task);
    return tasks;
  }

  record(
    kind: number,
    task: ThreadTask | undefined,
    value: unknown,
    bytes: number,
    startedAt: number,
    endedAt: number,
  ): void {
    if (kind > THREW) {
      this.recordOfRunningTask(kind, task!, value, bytes, startedAt);
      return;
    }
    this.transports.windows.of(task!).remove(task!);
    task!.outputBytes = bytes;
    if (kind === EXPIRED) this.events.taskExpired(task!);
    else this.events.taskFinished(task!, this.worker, kind === RETURNED, value, startedAt, endedAt);
  }

  /** Decoding fails only if memory runs out. */
  unreadable(kind: number, task: ThreadTask | undefined, error: unknown, startedAt: number, endedAt: number): void {
    const { events } = this;
    if (kind <= THREW) this.record(THREW, task, error, 0, startedAt, endedAt);
    else if (kind === CALL || kind === SUBMIT) this.requests.refuse(task, error);
    else if (task !== undefined) events.operations.later(() => events.abort(task, 'failed', error, 'signal'));
  }

  unsendable(task: ThreadTask, error: unknown): void {
    const { events, worker } = this;
    const now = events.operations.clock.now();
    const fail = (): void =>
      events.taskFinished(task, worker, false, locateUncopyable(error, 'input', task.name), now, now);
    events.operations.post(fail);
  }

  receive(message: Exclude<ThreadMessage, OutputMessage>): void {
    const { operations } = this.events;
    if (operations.isOpen) this.handle(message);
    else operations.change(this.handle, message);
  }

  outsideOperation(call: () => void): void {
    const { operations } = this.events;
    if (operations.isOpen || operations.hasNotifications) operations.later(call);
    else call();
  }

  outputFailed(error: unknown): void {
    this.events.reportError(error, { hook: 'onOutput', threadName: this.worker.info.name });
  }

  /** The last task may have left a rejection that the thread has yet to notice. The process waits to hear of it. */
  beforeExit(): void {
    if (this.owner.daemon || this.worker.completed === this.completedAtPing) return;
    this.completedAtPing = this.worker.completed;
    this.pongTimer = this.events.operations.clock.setTimer(() => this, PONG_MS, true);
    this.ping();
  }

  exited(exit: ThreadExit): void {
    const { dying } = this;
    const cause = dying?.error === undefined ? exit : { ...exit, error: unpack(dying.error), setUp: dying.setUp };
    this.pongTimer?.cancel();
    this.hold?.cancel();
    this.events.operations.run(() => this.owner.exited(this, cause, dying));
  }

  private recordOfRunningTask(kind: number, task: ThreadTask, value: unknown, bytes: number, startedAt: number): void {
    const { events, requests } = this;
    if (task !== undefined && task.startedAt === undefined) {
      task.startedAt = startedAt;
      events.taskStarted(task, this.worker, startedAt);
    }
    if (kind === STARTED) return;
    if (kind === YIELDED) task.extras!.stream!.push(value, bytes);
    else if (kind === CALL)
      requests.call(
        task,
        value as Request,
        task === undefined ? this.owner.broadcasts.asyncContextOn(this) : undefined,
      );
    else if (kind === SUBMIT) requests.submit(task, value as Request);
    else if (kind === CANCEL) requests.cancel(value as [number, boolean]);
    else if (kind === RESUMED) events.taskResumed(task);
    else if (kind === PAUSED) {
      events.taskPaused(task);
      requests.sawPause();
    } else if (kind === PROGRESS && task.extras!.earlyOutcome === undefined)
      events.operations.later(() => tellProgress(task, value, events));
  }

  private readonly handle = (message: Exclude<ThreadMessage, OutputMessage>): void => {
    const { events, worker, transports } = this;
    switch (message.type) {
      case 'record':
      case 'recalled':
        if (!this.isRemoved) transports.receive(this.endpoint, message);
        return;
      case 'recorded':
        transports.collect();
        return;
      case 'failure':
        events.reportError(unpack(message.error), {
          hook: message.hook,
          taskName: message.taskName,
          threadName: worker.info.name,
        });
        return;
      case 'pong':
        this.pingsOut--;
        this.pongTimer?.cancel();
        return;
      case 'unusedInput': {
        const task = transports.windows.find(message.runId, this.slot);
        if (task?.delivery !== 'moved') return;
        task.packed = message.input;
        task.delivery = 'copied';
        return;
      }
      case 'ready':
        if (!this.isRemoved) events.threadReady(worker);
        break;
      case 'stepDone':
        this.owner.stepDone(this, message.id, message.succeeded, unpack(message.value));
        break;
      case 'wornOut':
        events.threadWornOut(worker);
        break;
      case 'dying':
        this.dying = message;
        if (this.connection.port !== undefined) this.send({ type: 'retire' });
        break;
    }
    transports.review();
  };
}
