import type { RecycleLimits } from '../api/thread-factory.js';
import type { MessagePort } from '../platform/ports.js';
import type { PackedValue } from '../values/index.js';

// What an owner and a thread say to each other, on either transport. README.md beside this file has the rules.

/** With the lookahead, a task for each of these fits a window with room to spare. */
export const MOST_THREADS = 2048;
export const MOST_TASKS_PER_THREAD = 1024;
/** A thread with this many generators standing at a `yield` takes no other task. */
export const MOST_PAUSED_GENERATORS = 64;
/** A generator stands still once its consumer has this much to take. */
export const STREAM_AHEAD_BYTES = 8 * 1024 * 1024;

// A task's header is these flags, and above them the number of its name.

/** The input is too large or too special for shared memory. */
export const BY_MESSAGE = 1;
/** The input is wrapped in an `Envelope`. */
export const ENVELOPED = 2;
/** The owner wants a `STARTED` record. */
export const ANNOUNCE = 4;
export const HAS_DEADLINES = 8;
export const WANTS_PROGRESS = 16;
export const IS_SUBTASK = 32;
export const NAME_SHIFT = 6;

/** What a thread needs to know to run a task. */
export interface Ticket {
  /** Names the task in records and messages. */
  runId: number;
  header: number;
  timeoutMs: number;
  startBy: number;
}

/** The `runId` of what is no task, such as a broadcast. */
export const NO_RUN = -1;

/** What travels with an input beyond its ticket. `name` is there once the table of names is full. */
export type Envelope = [
  input: unknown,
  attachments: Record<string, unknown> | undefined,
  streamAhead: number | undefined,
  name: string | undefined,
];

// The kinds of record that a thread writes about a task. The first three end it.

/** Claimed after its queue timeout, and not run. */
export const EXPIRED = 0;
export const RETURNED = 1;
export const THREW = 2;
export const YIELDED = 3;
export const PROGRESS = 4;
/** The two requests, whose values are `[name, input, options]`. Both sides number them from 1, in order. */
export const CALL = 5;
export const SUBMIT = 6;
/** The value is `[request, mayInterrupt]`, of a subtask. */
export const CANCEL = 7;
export const STARTED = 8;
/** Claimed, and waiting for its input. */
export const WANTS_INPUT = 9;
/** It has lent its place on the thread. The owner replies with `SEEN`. */
export const PAUSED = 10;
export const RESUMED = 11;
/** From a thread without shared memory: a task that began beside others has reached its first `await`. */
export const LEFT_CALL = 14;

// The owner's replies are `RETURNED`, `THREW` and these.

/** The owner has handled a `PAUSED`, and so has published the subtasks that came before it. */
export const SEEN = 12;
/** A subtask's outcome is an error that the user chose. */
export const CANCELLED = 13;

export function hasValue(kind: number): boolean {
  return (kind >= RETURNED && kind <= CANCEL) || kind === CANCELLED;
}

export function isError(kind: number): boolean {
  return kind === THREW || kind === CANCELLED;
}

/** Work that every thread does between tasks. If a `required` one fails, the thread must not go on. */
export type SetupStep = { readonly id: number; readonly required: boolean } & (
  | { readonly kind: 'broadcast'; readonly name: string; readonly input: PackedValue }
  | { readonly kind: 'install'; readonly module: string; readonly options: PackedValue }
  | { readonly kind: 'uninstall'; readonly installId: number }
);

/** A thread's first message. */
export interface StartMessage {
  readonly id: number;
  readonly slot: number;
  readonly name: string;
  readonly poolName: string;
  readonly tasks: string;
  readonly tasksPerThread: number;
  /** See `clockOrigin`. */
  readonly clockOrigin: number;
  /** The directory of the owner's compile cache. */
  readonly compileCache: string | undefined;
  readonly recycle: RecycleLimits | undefined;
  readonly names: readonly string[];
  /** Plugins to install before the task module loads, and broadcasts to replay after. */
  readonly installs: readonly SetupStep[];
  readonly replays: readonly SetupStep[];
  readonly shared: SharedParts | undefined;
}

/** What a thread that shares memory is given. */
export interface SharedParts {
  readonly window: SharedArrayBuffer;
  readonly memory: SharedArrayBuffer;
  /** Carries all later messages. */
  readonly port: MessagePort;
  /** Carries the values that do not fit their records. It has no listener, so the owner takes each with its record. */
  readonly valuePort: MessagePort;
}

/** A task with no deadline has a shorter form, since a batch of them is sent as one message. */
export type Offer = [
  runId: number,
  header: number,
  input: PackedValue | PackedValue['bytes'],
  timeoutMs?: number,
  startBy?: number,
];

/** What the owner says about how tasks reach the thread. Its link handles these. */
export type LinkMessage =
  /** A task that is the thread's own from now on. */
  | { readonly type: 'assign'; readonly ticket: Ticket; readonly input: PackedValue }
  /** A task that the thread may claim from its window, and no other thread may (rule 9). */
  | { readonly type: 'reserve'; readonly ticket: Ticket; readonly input: PackedValue }
  /** The answer to `WANTS_INPUT`. It has no input if the task has been withdrawn. */
  | { readonly type: 'input'; readonly input: PackedValue | undefined }
  | { readonly type: 'slotWindow'; readonly window: SharedArrayBuffer }
  /** Tasks that the thread may begin in turn, each only if it can take a permit (rule 10). */
  | { readonly type: 'offer'; readonly offers: readonly Offer[] }
  | { readonly type: 'recall' }
  | {
      readonly type: 'reply';
      readonly request: number;
      readonly kind: number;
      readonly value: PackedValue | undefined;
    };

export type ControlMessage =
  | { readonly type: 'name'; readonly name: string }
  | { readonly type: 'step'; readonly step: SetupStep }
  | { readonly type: 'interrupt'; readonly runId: number; readonly timedOut: boolean; readonly message: string }
  /** Interrupts the broadcast that the thread is running, and cancels those that it has yet to begin. */
  | { readonly type: 'stop'; readonly message: string }
  /** A stream's consumer has taken this much more. */
  | { readonly type: 'credit'; readonly runId: number; readonly count: number; readonly bytes: number }
  /** Asks for a `pong` once the thread's event loop has had a turn. */
  | { readonly type: 'ping' }
  /** Asks for `wornOut` as soon as the thread is between tasks. */
  | { readonly type: 'recycle' }
  | { readonly type: 'retire' };

export type OwnerMessage = LinkMessage | ControlMessage;

/** Marks a death as a failure to load a module or run a set-up, with what the user can do about it. */
export interface SetUpFailure {
  readonly advice: string | undefined;
}

/** A whole record, from a thread without shared memory. */
export interface RecordMessage {
  readonly type: 'record';
  readonly kind: number;
  readonly runId: number;
  readonly startedAt: number;
  readonly endedAt: number;
  readonly value: PackedValue | undefined;
  /** On a `STARTED`: the task's code has the thread until its outcome or its `LEFT_CALL`. */
  readonly isInCall?: true;
}

export interface OutputMessage {
  readonly type: 'output';
  readonly stream: 'stdout' | 'stderr';
  readonly chunk: string | Uint8Array;
  readonly encoding: BufferEncoding;
}

export interface DyingMessage {
  readonly type: 'dying';
  /** The tasks that have begun and not been reported. Any other that the thread holds can go elsewhere. */
  readonly begun: readonly number[];
  readonly error: PackedValue | undefined;
  readonly setUp: SetUpFailure | undefined;
}

export type ThreadMessage =
  | RecordMessage
  | OutputMessage
  | DyingMessage
  | { readonly type: 'ready' | 'pong' | 'wornOut' }
  /** It has dropped the offers that were recalled. */
  | { readonly type: 'recalled' }
  /** It has written a record for no task, which the owner may not be watching for. */
  | { readonly type: 'recorded' }
  | { readonly type: 'stepDone'; readonly id: number; readonly succeeded: boolean; readonly value: PackedValue }
  /** Something failed that no future will show, and the thread goes on. */
  | {
      readonly type: 'failure';
      readonly hook: string | undefined;
      readonly taskName: string | undefined;
      readonly error: PackedValue;
    }
  /** From a dying thread: the input of a task that it will not begin. */
  | { readonly type: 'unusedInput'; readonly runId: number; readonly input: PackedValue };
