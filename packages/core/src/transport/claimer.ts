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
  HEAD,
  RESERVED,
  TAIL,
} from './layout.js';
import { HAS_DEADLINES, IS_SUBTASK, type Ticket } from './protocol.js';

/** A thread's end of the window. After `peek` its fields describe the first open task. */
export class Claimer implements Ticket {
  runId = 0;
  header = 0;
  offset = 0;
  order = 0;
  timeoutMs = Infinity;
  startBy = Infinity;
  /** `TAIL` when last read. */
  tail: number;
  private readonly words: Int32Array;
  private readonly doubles: Float64Array;
  private readonly claimState: number;
  private readonly runIdFlag: number;

  constructor(window: SharedArrayBuffer, thread: number, runIdFlag: number) {
    this.runIdFlag = runIdFlag;
    this.words = new Int32Array(window);
    this.doubles = new Float64Array(window);
    this.claimState = claimBy(thread);
    this.tail = Atomics.load(this.words, TAIL);
  }

  /** About how many tasks are open. */
  get openCount(): number {
    return distance(this.words[HEAD]!, this.words[TAIL]!);
  }

  /** Whether a task has been published since the last `peek` that found none. */
  hasNews(): boolean {
    return Atomics.load(this.words, TAIL) !== this.tail;
  }

  /** False if no task is open. */
  peek(): boolean {
    const words = this.words;
    let position = words[HEAD]!;
    // Reading `TAIL` takes its cache line from the owner, so the last reading serves for as long as it can.
    const known = distance(position, this.tail);
    if (known > 0 && known <= ENTRY_COUNT && words[entryAt(position) + ENTRY_STATE] === position)
      return this.read(position);

    const hint = position;
    const tail = Atomics.load(words, TAIL);
    this.tail = tail;
    if (((tail - position) & COUNTER_MASK) > ENTRY_COUNT) position = (tail - ENTRY_COUNT) & COUNTER_MASK;
    for (; position !== tail; position = (position + 1) & COUNTER_MASK) {
      if (words[entryAt(position) + ENTRY_STATE] === position) return this.read(position);
    }
    if (position !== hint) words[HEAD] = position;
    return false;
  }

  /** False if another thread, or the owner, took the task first (rule 2). */
  claim(): boolean {
    const { words } = this;
    const position = this.runId & COUNTER_MASK;
    const won = Atomics.compareExchange(words, entryAt(position) + ENTRY_STATE, position, this.claimState) === position;
    if (won) words[HEAD] = (position + 1) & COUNTER_MASK;
    return won;
  }

  /** Claims a task that was reserved for this thread. False if the owner has taken it back. */
  claimReserved(runId: number): boolean {
    const state = runId | RESERVED;
    return Atomics.compareExchange(this.words, entryAt(runId) + ENTRY_STATE, state, this.claimState) === state;
  }

  /** Rule 3: the entry is read before the claim, since the owner may reuse it at any time after. */
  private read(position: number): true {
    const entry = entryAt(position);
    const header = this.words[entry + ENTRY_HEADER]!;
    const timed = (header & HAS_DEADLINES) !== 0;
    this.runId = position | this.runIdFlag;
    this.order = this.words[entry + ENTRY_ORDER]!;
    this.header = header;
    this.offset = this.words[entry + ENTRY_INPUT_OFFSET]!;
    this.timeoutMs = timed ? this.doubles[(entry >> 1) + ENTRY_TIMEOUT]! : Infinity;
    this.startBy = timed ? this.doubles[(entry >> 1) + ENTRY_START_BY]! : Infinity;
    return true;
  }
}

/** Of a thread's two windows, the one whose open task goes first: a subtask, or else the older. */
export function peekBoth(common: Claimer, own: Claimer | undefined): Claimer | undefined {
  const hasCommon = common.peek();
  if (own === undefined || !own.peek()) return hasCommon ? common : undefined;
  if (!hasCommon) return own;
  const rank = (own.header & IS_SUBTASK) - (common.header & IS_SUBTASK);
  return rank > 0 || (rank === 0 && distance(own.order, common.order) > 0) ? own : common;
}
