import { CancellationError, type TaskEnd, ThreadCrashError, ThreadStartError, TimeoutError } from '@threadwright/core';
import type { Answer } from './job.js';
import type { Plan } from './plan.js';

const SETTLED = 1;
const ANSWERED = 2;
const ENDED = 4;
const NEVER_STARTED = 8;

const throwerOf = (thrown: unknown): number | undefined => (thrown as Partial<Answer> | undefined)?.id;

/** Records what became of each task, by three separate witnesses: the task, its future and `afterExecute`. */
export class Ledger {
  /** Shared with the threads. Each run of a task adds 1. */
  readonly runs: Uint8Array;
  readonly outcomes = { returned: 0, threw: 0, cancelled: 0, timedOut: 0, crashed: 0, noThread: 0 };
  /** The first failure that nothing done to the pool explains. */
  firstUnexplained: unknown = undefined;
  private readonly marks: Uint8Array;
  private endedTwice = 0;
  private wrongResult = 0;
  private unexplained = 0;

  constructor(tasks: number) {
    // Filled, so that their pages are resident from the start and do not look like growth.
    this.runs = new Uint8Array(new SharedArrayBuffer(tasks)).fill(0);
    this.marks = new Uint8Array(tasks).fill(0);
  }

  fulfilled({ job, payloadLength }: Plan, answer: Answer | undefined): void {
    this.marks[job.id]! |= SETTLED | ANSWERED;
    this.outcomes.returned++;
    const payload = answer?.payload;
    const isIntact = payload?.length === payloadLength && (payload?.every((word) => word === job.id) ?? true);
    if (answer?.id !== job.id || !isIntact) this.wrongResult++;
  }

  rejected(plan: Plan, error: unknown): void {
    const { outcomes } = this;
    const { id } = plan.job;
    this.marks[id]! |= SETTLED;
    if (throwerOf(error) !== undefined) {
      this.marks[id]! |= ANSWERED;
      outcomes.threw++;
      if (throwerOf(error) !== id) this.wrongResult++;
    } else if (error instanceof ThreadCrashError) {
      outcomes.crashed++;
      if ((throwerOf(error.cause) ?? id) !== id) this.wrongResult++;
    } else if (error instanceof ThreadStartError) outcomes.noThread++;
    else if (error instanceof CancellationError && plan.cancelBy !== undefined) outcomes.cancelled++;
    else if (error instanceof TimeoutError && (plan.timeoutMs ?? plan.queueTimeoutMs) !== undefined)
      outcomes.timedOut++;
    else this.cannotExplain(error);
  }

  ended(id: number, { startedAt }: Pick<TaskEnd, 'startedAt'>): void {
    if ((this.marks[id]! & ENDED) !== 0) this.endedTwice++;
    this.marks[id]! |= startedAt === undefined ? ENDED | NEVER_STARTED : ENDED;
  }

  /** Rightly reported are a thread that died with no task, and a task that failed by itself after an interrupt. */
  uncaught(error: unknown): void {
    const isDeath = error instanceof ThreadCrashError || error instanceof ThreadStartError;
    if (!isDeath && throwerOf(error) === undefined) this.cannotExplain(error);
  }

  /** Counts each kind of fault. Call it once the pool has stopped. */
  audit(): Record<string, number> {
    const count = (isFaulty: (mark: number, runs: number) => boolean): number =>
      this.marks.reduce((sum, mark, id) => sum + Number(isFaulty(mark, this.runs[id]!)), 0);
    return {
      lost: count((mark) => (mark & (SETTLED | ENDED)) !== (SETTLED | ENDED)),
      'run twice': count((_, runs) => runs > 1),
      'ended twice': this.endedTwice,
      "with another's result": this.wrongResult + count((mark, runs) => (mark & ANSWERED) !== 0 && runs === 0),
      'run, but reported as never started': count((mark, runs) => (mark & NEVER_STARTED) !== 0 && runs > 0),
      'failed for no reason': this.unexplained,
    };
  }

  private cannotExplain(error: unknown): void {
    if (this.unexplained++ === 0) this.firstUnexplained = error;
  }
}
