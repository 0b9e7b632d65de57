import {
  CancellationError,
  type TaskEnd,
  type TaskKey,
  ThreadCrashError,
  ThreadStartError,
  TimeoutError,
} from '@threadwright/core';
import { type Answer, PROGRESS_STEPS } from './job.js';
import type { Plan } from './plan.js';

const SETTLED = 1;
const ANSWERED = 2;
const ENDED = 4;
const NEVER_STARTED = 8;
const RETURNED_UNSTARTED = 16;
/** The bits above these count its progress values. */
const PROGRESS_SHIFT = 5;
/** Each thread reads the owner's clock with a small error of its own. */
const CLOCK_ERROR_MS = 0.5;

const throwerOf = (thrown: unknown): number | undefined => (thrown as Partial<Answer> | undefined)?.id;

/** Records what became of each task, by three separate witnesses: the task, its future and `afterExecute`. */
export class Ledger {
  readonly outcomes = { returned: 0, threw: 0, cancelled: 0, timedOut: 0, crashed: 0, noThread: 0 };
  /** The first failure that nothing done to the pool explains. */
  firstUnexplained: unknown = undefined;
  /** Tasks that died with their thread while they held a place on it. A parent lends its own. */
  crashedInPlace = 0;
  private readonly marks: Uint8Array;
  private readonly sharesThreads: boolean;
  private readonly lastOfOrderKey = new Map<TaskKey, { id: number; endedAt: number }>();
  /** Where each `threadKey` has run, for the tasks from `resizedAt` on. */
  private readonly slots = new Map<number, number>();
  private resizedAt = 0;
  private outOfOrder = 0;
  private wrongSlot = 0;
  private wrongProgress = 0;
  private endedTwice = 0;
  private wrongResult = 0;
  private unexplained = 0;

  constructor(tasks: number, sharesThreads: boolean) {
    this.sharesThreads = sharesThreads;
    // Filled, so that its pages are resident from the start and do not look like growth.
    this.marks = new Uint8Array(tasks).fill(0);
  }

  fulfilled({ job, payloadLength, threadKey }: Plan, answer: Answer | undefined): void {
    this.marks[job.id]! |= SETTLED | ANSWERED;
    this.outcomes.returned++;
    const payload = answer?.payload;
    const isIntact = payload?.length === payloadLength && (payload?.every((word) => word === job.id) ?? true);
    if (answer?.id !== job.id || !isIntact) this.wrongResult++;
    if (job.behaviour === 'progress' && this.marks[job.id]! >> PROGRESS_SHIFT !== PROGRESS_STEPS) this.wrongProgress++;
    if (threadKey === undefined || job.id < this.resizedAt || answer === undefined) return;
    if ((this.slots.get(threadKey) ?? answer.slot) !== answer.slot) this.wrongSlot++;
    this.slots.set(threadKey, answer.slot);
  }

  progressed(id: number, value: unknown): void {
    const mark = this.marks[id]!;
    if ((mark & SETTLED) !== 0 || value !== id + (mark >> PROGRESS_SHIFT)) this.wrongProgress++;
    this.marks[id] = mark + (1 << PROGRESS_SHIFT);
  }

  /** Call this before the task `nextId` is submitted. */
  resized(nextId: number): void {
    this.resizedAt = nextId;
    this.slots.clear();
  }

  returnedUnstarted(id: number): void {
    this.marks[id]! |= RETURNED_UNSTARTED | NEVER_STARTED;
  }

  rejected(plan: Plan, error: unknown): void {
    const { outcomes } = this;
    const { id } = plan.job;
    const wasCancelled = plan.cancelBy !== undefined || (this.marks[id]! & RETURNED_UNSTARTED) !== 0;
    this.marks[id]! |= SETTLED;
    if (throwerOf(error) !== undefined) {
      this.marks[id]! |= ANSWERED;
      outcomes.threw++;
      if (throwerOf(error) !== id) this.wrongResult++;
    } else if (error instanceof ThreadCrashError) {
      outcomes.crashed++;
      if (plan.job.behaviour === 'fork') return;
      this.crashedInPlace++;
      if (!this.sharesThreads && (throwerOf(error.cause) ?? id) !== id) this.wrongResult++;
    } else if (error instanceof ThreadStartError) outcomes.noThread++;
    else if (error instanceof CancellationError && wasCancelled) outcomes.cancelled++;
    else if (error instanceof TimeoutError && (plan.timeoutMs ?? plan.queueTimeoutMs) !== undefined)
      outcomes.timedOut++;
    else this.cannotExplain(error);
  }

  ended(
    id: number,
    orderKey: TaskKey | undefined,
    { startedAt, endedAt }: Pick<TaskEnd, 'startedAt' | 'endedAt'>,
  ): void {
    if ((this.marks[id]! & ENDED) !== 0) this.endedTwice++;
    this.marks[id]! |= startedAt === undefined ? ENDED | NEVER_STARTED : ENDED;
    if (orderKey === undefined || startedAt === undefined) return;
    const last = this.lastOfOrderKey.get(orderKey);
    if (last !== undefined && (last.id > id || last.endedAt > startedAt + CLOCK_ERROR_MS)) this.outOfOrder++;
    this.lastOfOrderKey.set(orderKey, { id, endedAt });
  }

  /** Rightly reported are a thread that died with no task, and a task that failed by itself after an interrupt. */
  uncaught(error: unknown): void {
    const isDeath = error instanceof ThreadCrashError || error instanceof ThreadStartError;
    if (!isDeath && throwerOf(error) === undefined) this.cannotExplain(error);
  }

  /** Counts each kind of fault. Call it once the pool has stopped, with the id of each run, or `~id` for a subtask's. */
  audit(runLog: Iterable<number>): Record<string, number> {
    const runsById = new Uint8Array(this.marks.length);
    const subtaskRuns = new Uint8Array(this.marks.length);
    for (const id of runLog) id < 0 ? subtaskRuns[~id]!++ : runsById[id]!++;
    const count = (isFaulty: (mark: number, runs: number) => boolean): number =>
      this.marks.reduce((sum, mark, id) => sum + Number(isFaulty(mark, runsById[id]!)), 0);
    return {
      lost: count((mark) => (mark & (SETTLED | ENDED)) !== (SETTLED | ENDED)),
      'run twice': count((_, runs) => runs > 1) + subtaskRuns.filter((runs) => runs > 1).length,
      'ended twice': this.endedTwice,
      "with another's result": this.wrongResult + count((mark, runs) => (mark & ANSWERED) !== 0 && runs === 0),
      'run, but reported as never started': count((mark, runs) => (mark & NEVER_STARTED) !== 0 && runs > 0),
      'out of order for their orderKey': this.outOfOrder,
      'away from the slot of their threadKey': this.wrongSlot,
      'with progress missing, late or out of order': this.wrongProgress,
      'failed for no reason': this.unexplained,
    };
  }

  private cannotExplain(error: unknown): void {
    if (this.unexplained++ === 0) this.firstUnexplained = error;
  }
}
