import { ensureStack } from '../platform/stack.js';
import {
  COUNTER_MASK,
  claimBy,
  distance,
  ENTRY_COUNT,
  ENTRY_HEADER,
  ENTRY_INPUT_OFFSET,
  ENTRY_ORDER,
  ENTRY_START_BY,
  ENTRY_STATE,
  ENTRY_TIMEOUT,
  entryAt,
  RESERVED,
  TAIL,
  WITHDRAWN,
} from './layout.js';
import { HAS_DEADLINES } from './protocol.js';
import type { ThreadTask } from './thread-task.js';

const INDEX_MASK = ENTRY_COUNT - 1;
/** With more tasks than this in the entries, closing the gaps between them would gain too little. */
const FULL = ENTRY_COUNT * 0.75;

/** As the taker of a task: any thread, or the one that is sent a `reserve` message. Otherwise it is a thread's id. */
export const ANY_THREAD = 0;
export const RESERVING_THREAD = -1;

/** The owner's end of a window: publishes tasks, takes them back, and knows who has claimed which. */
export class Window {
  readonly words: Int32Array<SharedArrayBuffer>;
  /** Tasks that are published, and neither withdrawn nor removed. */
  size = 0;
  private tail: number;
  /** No entry before this position holds a task. */
  private oldest: number;
  private readonly runIdFlag: number;
  private readonly doubles: Float64Array;
  private readonly tasks = new Array<ThreadTask | undefined>(ENTRY_COUNT).fill(undefined);
  /** Claimed tasks whose entries were needed again (rule 4), by position, oldest first. */
  private readonly displaced = new Map<number, { readonly task: ThreadTask; readonly thread: number }>();

  /** Positions go on from the buffer's `TAIL`. */
  constructor(buffer: SharedArrayBuffer, runIdFlag: number) {
    this.words = new Int32Array(buffer);
    this.doubles = new Float64Array(buffer);
    this.runIdFlag = runIdFlag;
    this.oldest = this.tail = this.words[TAIL]!;
  }

  /** False, with no effect, if the window is full. */
  publish(task: ThreadTask, taker: number): boolean {
    if ((this.tasks[this.tail & INDEX_MASK] !== undefined || this.displaced.size > 0) && !this.freeTail()) return false;
    const { words, tail } = this;
    const entry = entryAt(tail);
    const state = taker === ANY_THREAD ? tail : taker === RESERVING_THREAD ? tail | RESERVED : claimBy(taker);
    words[entry + ENTRY_HEADER] = task.header;
    words[entry + ENTRY_INPUT_OFFSET] = task.offset;
    words[entry + ENTRY_ORDER] = task.id;
    if ((task.header & HAS_DEADLINES) !== 0) {
      this.doubles[(entry >> 1) + ENTRY_TIMEOUT] = task.extras!.timeoutMs;
      this.doubles[(entry >> 1) + ENTRY_START_BY] = task.extras!.startBy;
    }
    words[entry + ENTRY_STATE] = state;
    // Rule 1: this store makes all of the above visible. No call follows it, so a stack overflow cannot.
    Atomics.store(words, TAIL, (tail + 1) & COUNTER_MASK);
    if (this.size++ === 0) this.oldest = tail;
    this.tail = (tail + 1) & COUNTER_MASK;
    this.tasks[tail & INDEX_MASK] = task;
    task.runId = tail | this.runIdFlag;
    task.delivery = 'unsent';
    return true;
  }

  /** False if a thread has claimed the task (rule 2). */
  withdraw(task: ThreadTask): boolean {
    const position = task.runId & COUNTER_MASK;
    if (this.tasks[position & INDEX_MASK] !== task) return false;
    const index = entryAt(position) + ENTRY_STATE;
    const state = Atomics.load(this.words, index);
    if (state < 0 || Atomics.compareExchange(this.words, index, state, WITHDRAWN) !== state) return false;
    this.tasks[position & INDEX_MASK] = undefined;
    this.size--;
    return true;
  }

  find(runId: number): ThreadTask | undefined {
    const task = this.tasks[runId & INDEX_MASK];
    return task?.runId === runId ? task : this.displaced.get(runId & COUNTER_MASK)?.task;
  }

  /** Stops tracking a claimed task. */
  remove(task: ThreadTask): void {
    if (this.tasks[task.runId & INDEX_MASK] === task) this.tasks[task.runId & INDEX_MASK] = undefined;
    else this.displaced.delete(task.runId & COUNTER_MASK);
    this.size--;
  }

  /** Opens tasks again that were withdrawn or removed, ahead of the others. No thread must be able to begin them. */
  reopen(tasks: readonly ThreadTask[]): void {
    const inOrder = tasks.toSorted((one, other) => distance(other.runId, one.runId));
    for (const task of [...inOrder, ...this.withdrawAll(false)]) this.republish(task);
  }

  claimantOf(task: ThreadTask): number | undefined {
    const state = this.stateOf(task);
    if (state !== undefined) return state < WITHDRAWN ? claimBy(state) : undefined;
    const displaced = this.displaced.get(task.runId & COUNTER_MASK);
    return displaced?.task === task ? displaced.thread : undefined;
  }

  isReserved(task: ThreadTask): boolean {
    return (this.stateOf(task) ?? 0) >= RESERVED;
  }

  hasOpenTask(): boolean {
    return this.walkClaimed(() => {});
  }

  /** The tasks that the thread has claimed, of those not removed, oldest first. */
  claimedBy(thread: number): ThreadTask[] {
    const tasks: ThreadTask[] = [];
    for (const displaced of this.displaced.values()) if (displaced.thread === thread) tasks.push(displaced.task);
    const claim = claimBy(thread);
    this.walkClaimed((task, state) => state === claim && tasks.push(task));
    return tasks;
  }

  /** Tasks are claimed in order, so it stops at the first that is open. Returns whether there is one. */
  private walkClaimed(visit: (task: ThreadTask, state: number) => void): boolean {
    const { tasks, tail } = this;
    if (((tail - this.oldest) & COUNTER_MASK) > ENTRY_COUNT) this.oldest = (tail - ENTRY_COUNT) & COUNTER_MASK;
    while (this.oldest !== tail && tasks[this.oldest & INDEX_MASK] === undefined)
      this.oldest = (this.oldest + 1) & COUNTER_MASK;
    let unseen = this.size - this.displaced.size;
    for (let position = this.oldest; unseen > 0; position = (position + 1) & COUNTER_MASK) {
      const task = tasks[position & INDEX_MASK];
      if (task === undefined) continue;
      const state = Atomics.load(this.words, entryAt(position) + ENTRY_STATE);
      if (state === position) return true;
      visit(task, state);
      unseen--;
    }
    return false;
  }

  /** Undefined if the task has no entry. */
  private stateOf(task: ThreadTask): number | undefined {
    if (this.tasks[task.runId & INDEX_MASK] !== task) return undefined;
    return Atomics.load(this.words, entryAt(task.runId) + ENTRY_STATE);
  }

  /** Makes the entry at the tail ready for a task. False if the window is too full for that. */
  private freeTail(full = FULL): boolean {
    for (;;) {
      const { tail } = this;
      const task = this.tasks[tail & INDEX_MASK];
      if (task === undefined) {
        if (!this.displaced.has(tail)) return true;
        // A task that has run for 2^30 positions still has this one as its name.
        this.words[entryAt(tail) + ENTRY_STATE] = WITHDRAWN;
        this.tail = (tail + 1) & COUNTER_MASK;
        continue;
      }
      const thread = this.claimantOf(task);
      if (thread !== undefined) {
        this.displaced.set(task.runId & COUNTER_MASK, { task, thread });
        this.tasks[tail & INDEX_MASK] = undefined;
      } else if (this.size - this.displaced.size > full) return false;
      else {
        // Still unclaimed after a whole lap, so the lap is largely empty entries. Closing those gaps keeps the order.
        ensureStack();
        for (const open of this.withdrawAll(true)) this.republish(open);
      }
    }
  }

  /** What was in the window once has room in it again. */
  private republish(task: ThreadTask): void {
    this.freeTail(ENTRY_COUNT);
    this.publish(task, ANY_THREAD);
  }

  /** Latest first, so that no thread can claim a later task once an earlier one is taken. */
  private withdrawAll(takesReserved: boolean): ThreadTask[] {
    const taken: ThreadTask[] = [];
    for (let back = 1, unseen = this.size - this.displaced.size; unseen > 0; back++) {
      const task = this.tasks[(this.tail - back) & INDEX_MASK];
      if (task === undefined) continue;
      unseen--;
      if ((takesReserved || !this.isReserved(task)) && this.withdraw(task)) taken.push(task);
    }
    return taken.reverse();
  }
}
