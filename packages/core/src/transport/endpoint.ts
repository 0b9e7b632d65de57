import type { Thread } from '../api/thread-factory.js';
import type { Transferable } from '../values/index.js';
import type { InputStore } from './input-store.js';
import type { OwnerMessage } from './protocol.js';
import type { ThreadTask } from './thread-task.js';
import type { Windows } from './windows.js';

/**
 * Which tasks a thread would take. A `'recycling'` one takes only what its paused tasks may be waiting for. A `'busy'`
 * one has a broadcast or a plugin to see to first.
 */
export type Intake = 'starting' | 'open' | 'recycling' | 'busy' | 'closed';

/** What a transport knows of a thread, and tells about it. */
export interface Peer {
  readonly id: number;
  readonly slot: number;
  readonly thread: Thread;
  readonly intake: Intake;
  send(message: OwnerMessage, transfer?: readonly Transferable[]): void;
  /** Called inside an operation. There is no task for a record from a broadcast. */
  record(
    kind: number,
    task: ThreadTask | undefined,
    value: unknown,
    bytes: number,
    startedAt: number,
    endedAt: number,
  ): void;
  /** Like `record`, for one whose value could not be rebuilt. */
  unreadable(kind: number, task: ThreadTask | undefined, error: unknown, startedAt: number, endedAt: number): void;
  /** The task's input cannot be sent to this kind of thread. The task has left its window. */
  unsendable(task: ThreadTask, error: unknown): void;
}

/** What both transports work on. */
export interface TransportParts {
  readonly windows: Windows;
  readonly inputs: InputStore;
  readonly tasksPerThread: number;
  /** Whether inputs must stay readable on the owner after they are sent. */
  keepsInputs(): boolean;
}

/** The owner's end of the transport to one thread. */
export interface Endpoint {
  readonly peer: Peer;
  /** The tasks that the thread has begun, or is about to, and has not been seen to finish. Oldest first. */
  tasks(): ThreadTask[];
  /** For a task whose thread has not yet told when it began. */
  startedAt(task: ThreadTask): number | undefined;
  /** Whether the thread is known to be inside the call that began the task. */
  isInCall(task: ThreadTask): boolean;
  /** Whether the task is known to have ended, though its record has not come. */
  hasEnded(task: ThreadTask): boolean;
  /** Answers a request. Called outside an operation. Throws, and sends nothing, if the value cannot be copied. */
  reply(request: number, kind: number, value: unknown): void;
}
