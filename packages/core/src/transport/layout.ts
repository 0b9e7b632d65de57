import { MOST_THREADS } from './protocol.js';

// Every offset in shared memory, named once. Words that different threads write are on different cache lines.

const CACHE_LINE_BYTES = 128;
const WORD_BYTES = 4;
const line = (index: number): number => (index * CACHE_LINE_BYTES) / WORD_BYTES;

/** Positions and finishing order count modulo 2^30, so that they stay small integers. */
export const COUNTER_MASK = 2 ** 30 - 1;

/** How far `later` is ahead of `earlier`. Negative if it is behind. */
export function distance(earlier: number, later: number): number {
  return ((later - earlier) << 2) >> 2;
}

export function alignUp(offset: number): number {
  return (offset + 7) & ~7;
}

// A window. Each pool has a common one, and one more for each slot that has had a task with a `threadKey`.

/** The position of the next task to be published. */
export const TAIL = line(0);
/** No task before this position is open. Only a hint: it may lag. */
export const HEAD = line(1);

export const ENTRY_COUNT = 4096;
const FIRST_ENTRY = line(3);
const ENTRY_WORDS = 8;
export const WINDOW_HEADER_BYTES = FIRST_ENTRY * WORD_BYTES;
export const SLOT_WINDOW_BYTES = (FIRST_ENTRY + ENTRY_COUNT * ENTRY_WORDS) * WORD_BYTES;

export function entryAt(position: number): number {
  return FIRST_ENTRY + (position & (ENTRY_COUNT - 1)) * ENTRY_WORDS;
}

/** The task's position while it is open, that with `RESERVED`, `WITHDRAWN`, or `claimBy(thread)`. */
export const ENTRY_STATE = 0;
export const ENTRY_HEADER = 1;
export const ENTRY_INPUT_OFFSET = 2;
/** The task's id, by which a thread chooses between its two windows. */
export const ENTRY_ORDER = 3;
/** Two doubles, as indexes from half the entry's own. Written only with `HAS_DEADLINES`. */
export const ENTRY_TIMEOUT = 2;
export const ENTRY_START_BY = 3;

export const RESERVED = 2 ** 30;
export const WITHDRAWN = -1;
/** A `runId` is the task's position, with this if it is in a slot's window. */
export const IN_SLOT_WINDOW = 2 ** 30;

/** Turns a thread's id into an entry's state, and back. */
export function claimBy(threadOrState: number): number {
  return -1 - threadOrState;
}

// The common window alone has what follows.

/** Numbers the records of all threads in the order written. */
export const RECORD_COUNT = line(1) + 1;
/** A thread spins only while it has put its id in one of these words. Nobody waits for one, so they are no locks. */
export const FIRST_SPINNER = line(1) + 2;
export const MOST_SPINNERS = 30;
/** Goes up each time a thread stands by or falls asleep. */
export const SLEEP_COUNT = line(2);
/** While the owner sleeps: wake it for a result once fewer than this many tasks are open. 0 while it is awake. */
export const WAKE_OWNER_BELOW = line(2) + 1;
export const ALWAYS = COUNTER_MASK;
/** The owner's settings for idle threads. */
export const SPINNER_COUNT = line(2) + 2;
export const STANDBY_MS = line(2) + 3;
export const HIGHEST_SLOT = line(2) + 4;

/** By slot: 0 if its thread would take no task, and otherwise one more than the tasks that it has. Only a hint. */
export const LOADS = SLOT_WINDOW_BYTES / WORD_BYTES - 1;

export const PAGE_BYTES = 256 * 1024;
export const PAGE_COUNT = 64;
export const FIRST_PAGE_OFFSET = SLOT_WINDOW_BYTES + MOST_THREADS * WORD_BYTES;
/** For inputs that outgrow an ordinary page, such as long text. */
export const LARGE_PAGE_BYTES = 4 * 1024 * 1024;
export const LARGE_PAGE_COUNT = 8;
export const FIRST_LARGE_PAGE_OFFSET = FIRST_PAGE_OFFSET + PAGE_COUNT * PAGE_BYTES;
export const WINDOW_BYTES = FIRST_LARGE_PAGE_OFFSET + LARGE_PAGE_COUNT * LARGE_PAGE_BYTES;

// A thread's own memory.

/** How many of the thread's writes to stdout and stderr the owner has passed on. */
export const OUTPUT_COUNT = line(1) + 1;
/** 1 while much of that output waits in the owner for a slow reader. */
export const OUTPUT_BACKED_UP = line(1) + 2;
/** A thread that is this many writes ahead waits, as it would for a terminal. The owner wakes it at each half of it. */
export const MOST_UNWRITTEN_OUTPUT = 1024;
/** How many KiB of values the owner has taken from the value port. */
export const VALUE_KIB_TAKEN = line(1) + 3;

/** How many messages the owner has posted, so that a busy thread can notice them without its event loop. */
export const MESSAGE_COUNT = line(2);
export const SLEEP_STATE = line(2) + 1;
/** It is running a task or looking for one. */
export const AWAKE = 0;
/** It has yielded or been woken, and will look again after a turn of its event loop, which may be long. */
export const YIELDING = 1;
/** Its event loop runs, and it must be woken for a task or a reply. */
export const ASLEEP = 2;
/** The same, but it would take no task. */
export const WAITING = 3;
/** Blocked for `STANDBY_MS` at most, so the owner need not wake it for a task. */
export const STANDING_BY = 4;
/** Blocked in `callSync`, and must be woken for a reply or a message. */
export const BLOCKED = 5;

/** The task that the thread last set out to begin, and 1 while it is inside the call that began it. */
export const LATEST_RUN = line(3);
export const IN_CALL = line(3) + 1;
/** A double: when that was. */
export const LATEST_START = line(3) / 2 + 1;

/** A ring of records, with one writer and one reader. */
export interface Ring {
  /** The words that hold the offset at which the records end, and the offset up to which they have been read. */
  readonly written: number;
  readonly read: number;
  readonly start: number;
  readonly end: number;
}

export const THREAD_HEADER_BYTES = line(5) * WORD_BYTES;
export const THREAD_BYTES = 9 * 1024 * 1024;
/** A ring grows towards its end only while its reader lags, and the system gives it memory only where it is written. */
export const RECORDS: Ring = { written: line(0), read: line(1), start: THREAD_HEADER_BYTES, end: 8 * 1024 * 1024 };
export const REPLIES: Ring = { written: line(2) + 2, read: line(4), start: RECORDS.end, end: THREAD_BYTES };

/** A record's fields, as word indexes from its start. Its value follows them. */
export const RECORD_KIND = 0;
/** A `runId`, or in a reply the number of the request. */
export const RECORD_ID = 1;
export const RECORD_ORDER = 2;
export const RECORD_END = 3;
/** Two doubles, as indexes from half the record's own. */
export const RECORD_STARTED_AT = 2;
export const RECORD_ENDED_AT = 3;
export const RECORD_HEADER_BYTES = 32;

export const KIND_MASK = 15;
/** In place of a kind: the next record is at the ring's start. */
export const WRAP = 15;
/** The value is on the value port. */
export const VALUE_ON_PORT = 16;
/** The bits above hold how many messages the thread had posted before the record. */
export const MESSAGE_COUNT_SHIFT = 5;
