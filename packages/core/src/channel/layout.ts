// Every offset in shared memory, named once. README.md beside this file has the protocol and its numbered rules.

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

// The window: one for each pool. Words that different threads write are on different cache lines.

/** The position of the next task to be published. */
export const TAIL = line(0);
/** No task before this position is open. Only a hint: it may lag. */
export const HEAD = line(1);
/** Numbers the records of all threads in the order written. */
export const RECORD_COUNT = line(1) + 1;
/** A thread spins only while it has put its id in one of these words. Nobody waits for one, so they are no locks. */
export const FIRST_SEAT = line(1) + 2;
export const MOST_SEATS = 30;
/** Goes up each time a thread dozes or falls asleep. */
export const SLEEP_COUNT = line(2);
/** While the owner sleeps: wake it for a result once fewer than this many tasks are open. 0 while it is awake. */
export const BELL = line(2) + 1;
export const RING_ALWAYS = COUNTER_MASK;
/** The owner's settings for idle threads. */
export const SEAT_COUNT = line(2) + 2;
export const DOZE_MS = line(2) + 3;

export const SLOT_COUNT = 4096;
const FIRST_SLOT = line(3);
const SLOT_WORDS = 8;

export function slotAt(position: number): number {
  return FIRST_SLOT + (position & (SLOT_COUNT - 1)) * SLOT_WORDS;
}

/** The task's position while it is open, `WITHDRAWN`, or `claimBy(thread)`. */
export const SLOT_STATE = 0;
/** The number of the task's name, shifted by `NAME_SHIFT`, and its flags. */
export const SLOT_HEADER = 1;
export const SLOT_INPUT_OFFSET = 2;
/** Two doubles, as indexes from half the slot's own. Written only with `HAS_DEADLINES`. */
export const SLOT_TIMEOUT = 2;
export const SLOT_START_BY = 3;

export const WITHDRAWN = -1;

/** Turns a thread's id into a slot's state, and back. */
export function claimBy(threadOrState: number): number {
  return -1 - threadOrState;
}

/** The input is too large or too special for shared memory, and the thread must ask for it. */
export const BY_MESSAGE = 1;
/** The input is wrapped in an `Envelope`. */
export const ENVELOPED = 2;
/** The owner wants a `STARTED` record. */
export const ANNOUNCE = 4;
export const HAS_DEADLINES = 8;
export const NAME_SHIFT = 4;

export const PAGE_BYTES = 256 * 1024;
export const PAGE_COUNT = 64;
export const FIRST_PAGE_OFFSET = (FIRST_SLOT + SLOT_COUNT * SLOT_WORDS) * WORD_BYTES;
/** For inputs that outgrow an ordinary page, such as long text. */
export const LARGE_PAGE_BYTES = 4 * 1024 * 1024;
export const LARGE_PAGE_COUNT = 8;
export const FIRST_LARGE_PAGE_OFFSET = FIRST_PAGE_OFFSET + PAGE_COUNT * PAGE_BYTES;
export const WINDOW_BYTES = FIRST_LARGE_PAGE_OFFSET + LARGE_PAGE_COUNT * LARGE_PAGE_BYTES;

// The desk: one for each thread.

/** The offset at which the thread's records end. */
export const WRITTEN = line(0);
/** The offset up to which the owner has read them. */
export const READ = line(1);
/** How many messages the owner has posted, so that a busy thread can notice them without its event loop. */
export const MAIL_COUNT = line(2);
export const SLEEP_STATE = line(2) + 1;
export const AWAKE = 0;
export const ASLEEP = 1;
/** Asleep for `DOZE_MS` at most, so the owner need not wake it. */
export const DOZING = 2;
/** A double: when the thread last set out to claim a task. */
export const CLAIMED_AT = line(3) / 2;

/** How many of the thread's writes to stdout and stderr the owner has passed on. */
export const OUTPUT_COUNT = line(1) + 1;
/** 1 while much of that output waits in the owner for a slow reader. */
export const OUTPUT_BACKED_UP = line(1) + 2;
/** A thread that is this many writes ahead waits, as it would for a terminal. The owner rings at each half of it. */
export const MOST_UNWRITTEN_OUTPUT = 1024;

export const RING_START = line(4) * WORD_BYTES;
/** The ring grows towards this only while the owner lags, and the system gives it memory only where it is written. */
export const DESK_BYTES = 8 * 1024 * 1024;

/** A record's fields, as word indexes from its start. Its value follows them. */
export const RECORD_KIND = 0;
export const RECORD_POSITION = 1;
export const RECORD_ORDER = 2;
export const RECORD_END = 3;
/** Two doubles, as indexes from half the record's own. */
export const RECORD_STARTED_AT = 2;
export const RECORD_ENDED_AT = 3;
export const RECORD_HEADER_BYTES = 32;

export const RETURNED = 0;
export const THREW = 1;
export const YIELDED = 2;
export const STARTED = 3;
/** Claimed after its queue timeout, and not run. */
export const EXPIRED = 4;
/** Claimed, and waiting for its input. */
export const WANTS_INPUT = 5;
/** The next record is at `RING_START`. */
export const WRAP = 6;
export const KIND_MASK = 7;
/** The value is in a message. */
export const VALUE_IN_MAIL = 8;
/** The bits above hold how many messages the thread had posted before the record. */
export const MAIL_COUNT_SHIFT = 4;

export function hasValue(kind: number): boolean {
  return kind <= YIELDED;
}
