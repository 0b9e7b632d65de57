import { decode, Memory } from '../../values/index.js';
import {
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

/** The reading end of a ring of records (rule 5). The getters describe the first unread record. */
export class RecordReader {
  private readonly memory: Memory;
  private readonly words: Int32Array;
  private readonly doubles: Float64Array;
  private readonly ring: Ring;
  private offset: number;
  /** Where the records ended at the last look. */
  private written: number;

  constructor(buffer: SharedArrayBuffer, ring: Ring) {
    this.memory = new Memory(buffer);
    this.words = new Int32Array(buffer);
    this.doubles = new Float64Array(buffer);
    this.ring = ring;
    this.offset = this.written = ring.start;
  }

  get kind(): number {
    return this.words[(this.offset >> 2) + RECORD_KIND]!;
  }

  get id(): number {
    return this.words[(this.offset >> 2) + RECORD_ID]!;
  }

  get order(): number {
    return this.words[(this.offset >> 2) + RECORD_ORDER]!;
  }

  get startedAt(): number {
    return this.doubles[(this.offset >> 3) + RECORD_STARTED_AT]!;
  }

  get endedAt(): number {
    return this.doubles[(this.offset >> 3) + RECORD_ENDED_AT]!;
  }

  get bytes(): number {
    return this.words[(this.offset >> 2) + RECORD_END]! - this.offset;
  }

  value(): unknown {
    return decode(this.memory, this.offset + RECORD_HEADER_BYTES);
  }

  /** Looks for new records. True if there is one to read. */
  refresh(): boolean {
    this.written = Atomics.load(this.words, this.ring.written);
    return this.hasRecord();
  }

  /** Steps past the record. True if another was there at the last `refresh`. */
  advance(): boolean {
    this.offset = this.words[(this.offset >> 2) + RECORD_END]!;
    return this.hasRecord();
  }

  /** Gives the writer back the room of what has been read. */
  release(): void {
    Atomics.store(this.words, this.ring.read, this.offset);
  }

  private hasRecord(): boolean {
    if (this.offset === this.written) return false;
    // A `WRAP` becomes visible only together with the record after it.
    if (this.kind === WRAP) this.offset = this.ring.start;
    return true;
  }
}

/** Call this before either end is in use. */
export function emptyRing(words: Int32Array, { written, read, start }: Ring): void {
  words[written] = words[read] = start;
}
