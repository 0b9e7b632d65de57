import { writeSync } from 'node:fs';

/**
 * A holder's scratch file has one slot for each lease that it can hold, and a thread writes the lease's serial there
 * just before the task starts. That is one system call with no lock and no flush: it outlives the process, and a
 * thread can be killed in the middle of it.
 */
export interface Mark {
  readonly slot: number;
  readonly serial: number;
}

export interface Receipt extends Mark {
  readonly marksFile: string;
}

const SLOT_BYTES = 8;
export const MARKS_FILE_BYTES = 2_048 * SLOT_BYTES;
const scratch = Buffer.alloc(SLOT_BYTES);

export function writeMark(descriptor: number, { slot, serial }: Mark): void {
  scratch.writeDoubleLE(serial);
  writeSync(descriptor, scratch, 0, SLOT_BYTES, slot * SLOT_BYTES);
}

export function isMarked(marks: Buffer, { slot, serial }: Mark): boolean {
  return marks.length >= (slot + 1) * SLOT_BYTES && marks.readDoubleLE(slot * SLOT_BYTES) === serial;
}
