import { Memory } from '../values/index.js';
import {
  alignUp,
  DESK_BYTES,
  READ,
  RECORD_END,
  RECORD_ENDED_AT,
  RECORD_HEADER_BYTES,
  RECORD_KIND,
  RECORD_ORDER,
  RECORD_POSITION,
  RECORD_STARTED_AT,
  RING_START,
  WRAP,
  WRITTEN,
} from './layout.js';

/** The last header's worth is kept for a `WRAP`. */
const RING_END = DESK_BYTES - RECORD_HEADER_BYTES;
/** Values leave this much free, so that a thread whose owner is busy can work on through the whole window. */
const RESERVED_BYTES = 40 * 1024;
/** The most that a task writes without asking again: `WANTS_INPUT`, `STARTED` and its outcome. */
const TASK_BYTES = 3 * RECORD_HEADER_BYTES;

/** How often, in bytes written, the writer asks whether it could go back to the start, where memory is warm. */
const REWIND_STEP_BYTES = 128 * 1024;

/** A thread's end of its ring of records (rule 5). */
export class RecordWriter {
  readonly memory: Memory;
  private readonly words: Int32Array;
  private readonly doubles: Float64Array;
  private offset = RING_START;
  /** `READ` when last read. */
  private read = RING_START;
  private lastValueBytes = 0;
  private rewindAt = REWIND_STEP_BYTES;

  constructor(desk: SharedArrayBuffer) {
    this.memory = new Memory(desk);
    this.memory.hasCheapMessages = true;
    this.words = new Int32Array(desk);
    this.doubles = new Float64Array(desk);
  }

  /** Where the next record's value goes. Ask after `valueLimit`, which may move it. */
  get valueStart(): number {
    return this.offset + RECORD_HEADER_BYTES;
  }

  /** How far the next record's value may reach. */
  valueLimit(): number {
    const limit = this.limit(RECORD_HEADER_BYTES + 2 * this.lastValueBytes + RESERVED_BYTES + 1024);
    return Math.max(this.valueStart, limit - RESERVED_BYTES);
  }

  hasRoomForTask(): boolean {
    return this.limit(TASK_BYTES) - this.offset >= TASK_BYTES;
  }

  /** Makes the record visible. `valueEnd` is `valueStart` if it has no value in the ring. */
  commit(kind: number, position: number, order: number, startedAt: number, endedAt: number, valueEnd: number): void {
    const { words, doubles, offset } = this;
    const end = alignUp(valueEnd);
    const record = offset >> 2;
    words[record + RECORD_KIND] = kind;
    words[record + RECORD_POSITION] = position;
    words[record + RECORD_ORDER] = order;
    words[record + RECORD_END] = end;
    doubles[(record >> 1) + RECORD_STARTED_AT] = startedAt;
    doubles[(record >> 1) + RECORD_ENDED_AT] = endedAt;
    this.lastValueBytes = end - offset - RECORD_HEADER_BYTES;
    this.offset = end;
    Atomics.store(words, WRITTEN, end);
  }

  /** Call this after committing a record whose value went by mail, so that room is found for the next of its size. */
  expect(valueBytes: number): void {
    this.lastValueBytes = valueBytes;
  }

  /** The end of the free run at `offset`. Now and then, and if that is shorter than `wanted`, it looks for a better. */
  private limit(wanted: number): number {
    const { offset } = this;
    const limit = this.knownLimit();
    if (limit - offset >= wanted && offset < this.rewindAt) return limit;
    const read = Atomics.load(this.words, READ);
    this.read = read;
    const roomAtStart = read - 8 - RING_START;
    const roomHere = RING_END - offset;
    const isRoomy = roomAtStart >= 2 * (wanted + offset - read) + RESERVED_BYTES;
    if (offset >= read && (isRoomy || (roomHere < wanted && roomAtStart > roomHere))) {
      this.words[(offset >> 2) + RECORD_KIND] = WRAP;
      this.offset = RING_START;
    }
    this.rewindAt = this.offset + REWIND_STEP_BYTES;
    return this.knownLimit();
  }

  /** Stops short of `read`, since equal offsets mean that the ring is empty. */
  private knownLimit(): number {
    return this.offset >= this.read ? RING_END : this.read - 8;
  }
}
