import { Memory } from '../../values/index.js';
import {
  alignUp,
  RECORD_END,
  RECORD_ENDED_AT,
  RECORD_HEADER_BYTES,
  RECORD_ID,
  RECORD_KIND,
  RECORD_ORDER,
  RECORD_STARTED_AT,
  type Ring,
  WRAP,
} from '../layout.js';

/** Values leave this much free, so that a thread whose owner is busy can work on through the whole window. */
const RESERVED_BYTES = 40 * 1024;

/** How often, in bytes written, the writer asks whether it could go back to the start, where memory is warm. */
const REWIND_STEP_BYTES = 128 * 1024;

/** The writing end of a ring of records (rule 5). */
export class RecordWriter {
  readonly memory: Memory;
  private readonly words: Int32Array;
  private readonly doubles: Float64Array;
  private readonly ring: Ring;
  private offset: number;
  /** How far the reader had come at the last look. */
  private read: number;
  /** The last header's worth is kept for a `WRAP`. */
  private readonly end: number;
  private lastValueBytes = 0;
  private rewindAt: number;

  constructor(buffer: SharedArrayBuffer, ring: Ring) {
    this.memory = new Memory(buffer);
    this.memory.hasCheapMessages = true;
    this.words = new Int32Array(buffer);
    this.doubles = new Float64Array(buffer);
    this.ring = ring;
    this.offset = this.read = ring.start;
    this.end = ring.end - RECORD_HEADER_BYTES;
    this.rewindAt = ring.start + REWIND_STEP_BYTES;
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

  /** Whether it has room for so many records with no value. */
  hasRoom(records: number): boolean {
    const bytes = records * RECORD_HEADER_BYTES;
    return this.limit(bytes) - this.offset >= bytes;
  }

  /** Makes the record visible. `valueEnd` is `valueStart` if it has no value in the ring. */
  commit(kind: number, id: number, order: number, startedAt: number, endedAt: number, valueEnd: number): void {
    const { words, doubles, offset } = this;
    const end = alignUp(valueEnd);
    const record = offset >> 2;
    words[record + RECORD_KIND] = kind;
    words[record + RECORD_ID] = id;
    words[record + RECORD_ORDER] = order;
    words[record + RECORD_END] = end;
    doubles[(record >> 1) + RECORD_STARTED_AT] = startedAt;
    doubles[(record >> 1) + RECORD_ENDED_AT] = endedAt;
    this.lastValueBytes = end - offset - RECORD_HEADER_BYTES;
    this.offset = end;
    Atomics.store(words, this.ring.written, end);
  }

  /** Call this after committing a record whose value went in a message, so that room is found for the next of its size. */
  expect(valueBytes: number): void {
    this.lastValueBytes = valueBytes;
  }

  /** The end of the free run at `offset`. Now and then, and if that is shorter than `wanted`, it looks for a better. */
  private limit(wanted: number): number {
    const { offset } = this;
    const limit = this.knownLimit();
    if (limit - offset >= wanted && offset < this.rewindAt) return limit;
    const read = Atomics.load(this.words, this.ring.read);
    this.read = read;
    const roomAtStart = read - 8 - this.ring.start;
    const roomHere = this.end - offset;
    const isRoomy = roomAtStart >= 2 * (wanted + offset - read) + RESERVED_BYTES;
    if (offset >= read && (isRoomy || (roomHere < wanted && roomAtStart > roomHere))) {
      this.words[(offset >> 2) + RECORD_KIND] = WRAP;
      this.offset = this.ring.start;
    }
    this.rewindAt = this.offset + REWIND_STEP_BYTES;
    return this.knownLimit();
  }

  /** Stops short of `read`, since equal offsets mean that the ring is empty. */
  private knownLimit(): number {
    return this.offset >= this.read ? this.end : this.read - 8;
  }
}
