import { decodeFailure, decodeRecord } from './format/record.js';
import type { BuriedTask } from './store.js';

/** A task that the backlog has given up on. It stays stored until it is retried or removed. */
export interface DeadLetter {
  readonly id: string;
  readonly name: string;
  /** Undefined if the record cannot be read, which `error` then says. */
  readonly input: unknown;
  readonly attempts: number;
  /** What ended the last attempt. */
  readonly error: unknown;
}

export function toDeadLetter({ id, name, attempts, record, failure }: BuriedTask): DeadLetter {
  let input: unknown;
  try {
    input = decodeRecord(id, record).input;
    return { id, name, input, attempts, error: decodeFailure(id, failure) };
  } catch (error) {
    // One damaged letter must not hide the others.
    return { id, name, input, attempts, error };
  }
}
