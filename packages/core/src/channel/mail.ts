import type { MessagePort } from 'node:worker_threads';
import type { RecycleLimits } from '../api/thread-factory.js';
import type { PackedValue } from '../values/index.js';

// The messages between an owner and a thread.

/** What a thread needs to know to run a published task. */
export interface Ticket {
  position: number;
  header: number;
  timeoutMs: number;
  startBy: number;
}

/** What travels with an input beyond its slot's fields. `name` is there once the table of names is full. */
export type Envelope = [
  input: unknown,
  attachments: Record<string, unknown> | undefined,
  streamAhead: number | undefined,
  name: string | undefined,
];

/** Work that a thread does between tasks. If a `required` one fails, the thread must not go on. */
export type Chore = { readonly id: number; readonly required: boolean } & (
  | { readonly kind: 'broadcast'; readonly name: string; readonly input: PackedValue }
  | { readonly kind: 'install'; readonly module: string; readonly options: PackedValue }
  | { readonly kind: 'uninstall'; readonly installId: number }
);

export interface StartMail {
  readonly id: number;
  readonly name: string;
  readonly tasks: string;
  /** What `process.hrtime` reads, in milliseconds, when the owner's `performance.now()` is 0. */
  readonly clockOrigin: number;
  readonly recycle: RecycleLimits | undefined;
  readonly names: readonly string[];
  /** Plugins to install before the task module loads, and broadcasts to replay after. */
  readonly installs: readonly Chore[];
  readonly replays: readonly Chore[];
  readonly shared: SharedParts | undefined;
}

/** What a thread that shares memory is given. */
export interface SharedParts {
  readonly window: SharedArrayBuffer;
  readonly desk: SharedArrayBuffer;
  /** Carries all later mail. */
  readonly port: MessagePort;
  /** Carries the parcels of `VALUE_IN_MAIL` records. It has no listener, so the owner takes each with its record. */
  readonly valuePort: MessagePort;
}

export type SentAhead = [position: number, header: number, input: PackedValue['bytes']];

export type OwnerMail =
  | { readonly type: 'name'; readonly name: string }
  | { readonly type: 'chore'; readonly chore: Chore }
  /** The answer to `WANTS_INPUT`. */
  | { readonly type: 'input'; readonly input: PackedValue }
  /** A task that the owner has claimed on the thread's behalf. */
  | { readonly type: 'task'; readonly ticket: Ticket; readonly input: PackedValue }
  /** Tasks that the thread may begin in turn, each only if it can take a permit (rule 10). */
  | { readonly type: 'ahead'; readonly tasks: readonly SentAhead[] }
  | { readonly type: 'interrupt'; readonly position: number; readonly timedOut: boolean; readonly message: string }
  /** Interrupts the broadcast that the thread is running, and cancels those that it has yet to begin. */
  | { readonly type: 'stop'; readonly message: string }
  /** A stream's consumer has taken this many more values. */
  | { readonly type: 'credit'; readonly position: number; readonly count: number }
  /** Asks for a `pong` once the thread's event loop has had a turn. */
  | { readonly type: 'ping' }
  | { readonly type: 'retire' };

/** Marks a death as a failure to load a module or run a set-up, with what the user can do about it. */
export interface SetUpFailure {
  readonly advice: string | undefined;
}

export type ThreadMail =
  | { readonly type: 'ready' }
  | { readonly type: 'choreDone'; readonly id: number; readonly succeeded: boolean; readonly value: PackedValue }
  /** A whole record, from a thread without shared memory. */
  | {
      readonly type: 'record';
      readonly kind: number;
      readonly startedAt: number;
      readonly endedAt: number;
      readonly value: PackedValue | undefined;
    }
  | {
      readonly type: 'output';
      readonly stream: 'stdout' | 'stderr';
      readonly chunk: string | Uint8Array;
      readonly encoding: BufferEncoding;
    }
  /** A hook failed, and the thread goes on. */
  | {
      readonly type: 'hookFailed';
      readonly hook: string;
      readonly taskName: string | undefined;
      readonly error: PackedValue;
    }
  | { readonly type: 'pong' }
  | { readonly type: 'wornOut' }
  /** From a dying thread: the input of a task that it will not begin. */
  | { readonly type: 'unusedInput'; readonly input: PackedValue }
  /** `running` is false if no task has begun and not been reported, so that one sent meanwhile can go elsewhere. */
  | {
      readonly type: 'dying';
      readonly running: boolean;
      readonly error: PackedValue | undefined;
      readonly setUp: SetUpFailure | undefined;
    };
