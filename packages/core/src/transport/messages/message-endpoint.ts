import type { Permits } from '../../api/thread-factory.js';
import { systemClock } from '../../platform/clock.js';
import { ensureStack } from '../../platform/stack.js';
import { pack, packThrown, unpack } from '../../values/index.js';
import { Claimer, peekBoth } from '../claimer.js';
import type { Endpoint, Peer, TransportParts } from '../endpoint.js';
import { IN_SLOT_WINDOW } from '../layout.js';
import {
  ANNOUNCE,
  BY_MESSAGE,
  HAS_DEADLINES,
  hasValue,
  isError,
  LEFT_CALL,
  MOST_PAUSED_GENERATORS,
  type Offer,
  PAUSED,
  RESUMED,
  type RecordMessage,
  STARTED,
  THREW,
} from '../protocol.js';
import type { ThreadTask } from '../thread-task.js';

/** Waiting for the owner adds little to a task that is longer than this. */
const QUICK_MS = 0.2;
/** After a recall or a slow task, so many quick ones in a row come before any is sent ahead again. */
const QUICK_STREAK = 16;
const MOST_AHEAD = 64;
const LARGEST_INPUT_AHEAD = 16 * 1024;

function maySendAhead({ header, length, extras }: ThreadTask): boolean {
  return (header & (BY_MESSAGE | HAS_DEADLINES)) === 0 && length <= LARGEST_INPUT_AHEAD && extras?.stream === undefined;
}

/**
 * The owner's end of the transport to a thread without shared memory. The owner claims tasks for it and sends them: as
 * offers, which can be taken back (rule 10), if it has permits.
 */
export class MessageEndpoint implements Endpoint {
  readonly peer: Peer;
  /** Sent with a permit, and not yet known to have begun, oldest first. */
  readonly offered: ThreadTask[] = [];
  /** Since when the first of those has been next. */
  offeredAt = 0;
  /** Whether the offers run one after another with no word of their start, so that the first is presumed to be running. */
  private isSerial = false;
  /** Known to be the thread's, with when the owner learnt that. */
  private readonly begun = new Map<ThreadTask, number>();
  private readonly paused = new Set<ThreadTask>();
  private pausedGenerators = 0;
  private inCall: number | undefined = undefined;
  /** Serial tasks that another has followed, so that their records are on the way. */
  private readonly ended = new WeakSet<ThreadTask>();
  private readonly parts: TransportParts;
  private readonly common: Claimer;
  private own: Claimer | undefined = undefined;
  private readonly permits: Permits | undefined;
  private mayGrant = true;
  private quickStreak = 0;
  /** The thread would spend new permits on recalled offers, until it has said that it has dropped them. */
  private holdsRecalled = false;

  constructor(peer: Peer, parts: TransportParts) {
    this.peer = peer;
    this.parts = parts;
    this.common = new Claimer(parts.windows.common.words.buffer, peer.id, 0);
    this.permits = peer.thread.permits;
  }

  /** Lower is better. Infinity if it has no place for a task. */
  get load(): number {
    const { intake } = this.peer;
    const holding = this.begun.size - this.paused.size + this.offered.length;
    if (holding >= this.parts.tasksPerThread || this.holdsRecalled || this.pausedGenerators >= MOST_PAUSED_GENERATORS)
      return Infinity;
    if (intake === 'starting') return holding === 0 && this.permits !== undefined && this.mayGrant ? 0.5 : Infinity;
    const takes = intake === 'open' || (intake === 'recycling' && holding === 0 && this.paused.size > 0);
    return takes ? holding + (this.pausedGenerators > 0 ? 0.75 : 0) : Infinity;
  }

  /** Whether its latest offer has another task before it. */
  get isBehind(): boolean {
    return this.offered.length + this.begun.size > 1;
  }

  tasks(): ThreadTask[] {
    const tasks = [...this.begun.keys()];
    return this.isSerial && tasks.length === 0 ? this.offered.slice(0, 1) : tasks;
  }

  /** A task with a deadline is announced, and its clock must not start early. */
  startedAt(task: ThreadTask): number | undefined {
    return (task.header & HAS_DEADLINES) === 0 ? (this.begun.get(task) ?? this.offeredAt) : undefined;
  }

  isInCall(task: ThreadTask): boolean {
    return task.runId === this.inCall;
  }

  hasEnded(task: ThreadTask): boolean {
    return this.ended.has(task);
  }

  reply(request: number, kind: number, value: unknown): void {
    const packed = hasValue(kind) ? (isError(kind) ? packThrown : pack)(value) : undefined;
    this.peer.send({ type: 'reply', request, kind, value: packed }, packed?.transfer);
  }

  /** The task that it would be sent next. */
  peek(): ThreadTask | undefined {
    const { windows, inputs } = this.parts;
    const claimer = this.peekClaimer();
    const task = claimer && windows.find(claimer.runId, this.peer.slot);
    return task !== undefined && this.peer.intake === 'starting' && inputs.movedBy(task, true) ? undefined : task;
  }

  sendOne(): void {
    ensureStack();
    const task = this.claim(() => true);
    if (task === undefined) return;
    const { inputs, windows, tasksPerThread } = this.parts;
    const isSerial = tasksPerThread === 1 && this.begun.size === 0 && this.peer.intake !== 'starting';
    const { ticket } = task;
    const isOffer = inputs.movedBy(task, true) === undefined && this.grant(1);
    if ((ticket.header & HAS_DEADLINES) !== 0 || (isOffer && !isSerial)) ticket.header |= ANNOUNCE;
    try {
      inputs.send(task, true, (input, moved) => {
        const { runId, header, timeoutMs, startBy } = ticket;
        if (!isOffer) return this.peer.send({ type: 'assign', ticket, input }, moved);
        this.peer.send({ type: 'offer', offers: [[runId, header, input, timeoutMs, startBy]] });
      });
    } catch (error) {
      windows.of(task).remove(task);
      this.peer.unsendable(task, error);
      if (isOffer) windows.reopen(this.recall(1));
      return;
    }
    if (isOffer) this.addOffers([task], isSerial);
    else this.begun.set(task, systemClock.now());
  }

  /** While tasks are quick and many, sends some ahead. `share` is how many of the published tasks would be its own. */
  sendAhead(share: number): void {
    const { offered } = this;
    const depth = Math.min(MOST_AHEAD, share >> 1);
    if (this.quickStreak < QUICK_STREAK || depth < 4 || offered.length > depth >> 1) return;
    if (this.peer.intake !== 'open' || this.holdsRecalled || this.permits === undefined || !this.mayGrant) return;
    if ((offered.length > 0 ? !this.isSerial : this.begun.size > 0) || this.peekClaimer() === undefined) return;
    ensureStack();
    const tasks: ThreadTask[] = [];
    while (tasks.length < depth - offered.length) {
      const task = this.claim(maySendAhead);
      if (task === undefined) break;
      tasks.push(task);
    }
    if (tasks.length === 0) return;
    if (!this.grant(tasks.length)) {
      this.parts.windows.reopen(tasks);
      return;
    }
    const offers = tasks.map((task): Offer => [task.runId, task.header, this.parts.inputs.packedOf(task).bytes]);
    for (const task of tasks) task.delivery = 'copied';
    this.peer.send({ type: 'offer', offers });
    this.addOffers(tasks, true);
  }

  /** Returns the offers that the thread has not begun, and now never will. They are still claimed. */
  recall(unsentPermits = 0): ThreadTask[] {
    const { offered } = this;
    if (offered.length + unsentPermits === 0) return [];
    const left = this.permits!.revoke() - unsentPermits;
    const unbegun = offered.splice(offered.length - left);
    const now = offered.length > 1 ? systemClock.now() : this.offeredAt;
    for (const task of offered) this.begun.set(task, now);
    if (this.isSerial && offered.length > 0)
      for (const task of [...this.begun.keys()].slice(0, -1)) this.ended.add(task);
    offered.length = 0;
    if (left > 0) {
      this.quickStreak = 0;
      this.holdsRecalled = true;
      this.peer.send({ type: 'recall' });
    }
    return unbegun;
  }

  recalled(): void {
    this.holdsRecalled = false;
  }

  receive({ kind, runId, value, startedAt, endedAt, isInCall }: RecordMessage): void {
    const { peer, parts } = this;
    if (isInCall) this.inCall = runId;
    else if (kind <= THREW || kind === LEFT_CALL) this.inCall = undefined;
    if (kind === LEFT_CALL) return;
    const task = parts.windows.find(runId, peer.slot);
    if (task !== undefined) this.track(task, kind, endedAt - startedAt);
    let unpacked: unknown;
    try {
      unpacked = value && unpack(value);
    } catch (error) {
      peer.unreadable(kind, task, error, startedAt, endedAt);
      return;
    }
    peer.record(kind, task, unpacked, value?.size ?? 0, startedAt, endedAt);
  }

  private track(task: ThreadTask, kind: number, taskMs: number): void {
    const { offered } = this;
    const isEnd = kind <= THREW;
    if (task === offered[0]) {
      offered.shift();
      if (!isEnd) this.begun.set(task, this.offeredAt);
    } else if (isEnd) this.begun.delete(task);
    if (offered.length > 0 && (isEnd || !this.isSerial)) this.offeredAt = systemClock.now();
    if (isEnd) this.quickStreak = taskMs < QUICK_MS ? this.quickStreak + 1 : 0;
    // It is no quick task, and may be about to wait for one that is behind it.
    else if (kind !== STARTED && this.isSerial) this.parts.windows.reopen(this.recall());
    const pausedBefore = this.paused.size;
    if (kind === PAUSED) this.paused.add(task);
    else if (pausedBefore > 0 && (isEnd || kind === RESUMED)) this.paused.delete(task);
    if (task.extras?.stream !== undefined) this.pausedGenerators += this.paused.size - pausedBefore;
  }

  private addOffers(tasks: readonly ThreadTask[], isSerial: boolean): void {
    if (this.offered.length === 0) this.offeredAt = systemClock.now();
    this.offered.push(...tasks);
    this.isSerial = isSerial;
  }

  private grant(count: number): boolean {
    this.mayGrant &&= this.permits?.grant(count) ?? false;
    return this.mayGrant;
  }

  private peekClaimer(): Claimer | undefined {
    const { windows } = this.parts;
    const window = this.own === undefined && windows.bySlot.size > 0 ? windows.bySlot.get(this.peer.slot) : undefined;
    if (window !== undefined) this.own = new Claimer(window.words.buffer, this.peer.id, IN_SLOT_WINDOW);
    return peekBoth(this.common, this.own);
  }

  /** A thread that shares memory may take a task first. */
  private claim(isWanted: (task: ThreadTask) => boolean): ThreadTask | undefined {
    for (let claimer = this.peekClaimer(); claimer !== undefined; claimer = this.peekClaimer()) {
      const task = this.parts.windows.find(claimer.runId, this.peer.slot)!;
      if (!isWanted(task)) return undefined;
      if (claimer.claim()) return task;
    }
    return undefined;
  }
}
