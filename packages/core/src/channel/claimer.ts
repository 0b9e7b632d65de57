import {
  COUNTER_MASK,
  claimBy,
  distance,
  HAS_DEADLINES,
  HEAD,
  SLOT_COUNT,
  SLOT_HEADER,
  SLOT_INPUT_OFFSET,
  SLOT_START_BY,
  SLOT_STATE,
  SLOT_TIMEOUT,
  slotAt,
  TAIL,
} from './layout.js';
import type { Ticket } from './mail.js';

/** A thread's end of the window. After `peek` its fields describe the first open task. */
export class Claimer implements Ticket {
  position = 0;
  header = 0;
  offset = 0;
  timeoutMs = Infinity;
  startBy = Infinity;
  /** `TAIL` when last read. */
  tail: number;
  private readonly words: Int32Array;
  private readonly doubles: Float64Array;
  private readonly claimState: number;

  constructor(window: SharedArrayBuffer, thread: number) {
    this.words = new Int32Array(window);
    this.doubles = new Float64Array(window);
    this.claimState = claimBy(thread);
    this.tail = Atomics.load(this.words, TAIL);
  }

  /** False if no task is open. */
  peek(): boolean {
    const words = this.words;
    let position = words[HEAD]!;
    // Reading `TAIL` takes its cache line from the owner, so the last reading serves for as long as it can.
    const known = distance(position, this.tail);
    if (known > 0 && known <= SLOT_COUNT && words[slotAt(position) + SLOT_STATE] === position)
      return this.read(position);

    const hint = position;
    const tail = Atomics.load(words, TAIL);
    this.tail = tail;
    if (((tail - position) & COUNTER_MASK) > SLOT_COUNT) position = (tail - SLOT_COUNT) & COUNTER_MASK;
    for (; position !== tail; position = (position + 1) & COUNTER_MASK) {
      if (words[slotAt(position) + SLOT_STATE] === position) return this.read(position);
    }
    if (position !== hint) words[HEAD] = position;
    return false;
  }

  /** False if another thread, or the owner, took the task first (rule 2). */
  claim(): boolean {
    const { words, position } = this;
    const won = Atomics.compareExchange(words, slotAt(position) + SLOT_STATE, position, this.claimState) === position;
    if (won) words[HEAD] = (position + 1) & COUNTER_MASK;
    return won;
  }

  /** Rule 3: the slot is read before the claim, since the owner may reuse it at any time after. */
  private read(position: number): true {
    const slot = slotAt(position);
    const header = this.words[slot + SLOT_HEADER]!;
    const timed = (header & HAS_DEADLINES) !== 0;
    this.position = position;
    this.header = header;
    this.offset = this.words[slot + SLOT_INPUT_OFFSET]!;
    this.timeoutMs = timed ? this.doubles[(slot >> 1) + SLOT_TIMEOUT]! : Infinity;
    this.startBy = timed ? this.doubles[(slot >> 1) + SLOT_START_BY]! : Infinity;
    return true;
  }
}
