import { decode, Memory } from '../values/index.js';
import {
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

/** The owner's end of a thread's ring of records (rule 5). The getters describe the first unread record. */
export class RecordReader {
  private readonly memory: Memory;
  private readonly words: Int32Array;
  private readonly doubles: Float64Array;
  private offset = RING_START;
  /** `WRITTEN` when last read. */
  private written = RING_START;

  constructor(desk: SharedArrayBuffer) {
    this.memory = new Memory(desk);
    this.words = new Int32Array(desk);
    this.doubles = new Float64Array(desk);
    this.words[WRITTEN] = RING_START;
    this.words[READ] = RING_START;
  }

  get kind(): number {
    return this.words[(this.offset >> 2) + RECORD_KIND]!;
  }

  get position(): number {
    return this.words[(this.offset >> 2) + RECORD_POSITION]!;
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
    this.written = Atomics.load(this.words, WRITTEN);
    return this.hasRecord();
  }

  /** Steps past the record. True if another was there at the last `refresh`. */
  advance(): boolean {
    this.offset += this.bytes;
    return this.hasRecord();
  }

  /** Gives the thread back the room of what has been read. */
  release(): void {
    Atomics.store(this.words, READ, this.offset);
  }

  private hasRecord(): boolean {
    if (this.offset === this.written) return false;
    // A `WRAP` becomes visible only together with the record after it.
    if (this.kind === WRAP) this.offset = RING_START;
    return true;
  }
}
