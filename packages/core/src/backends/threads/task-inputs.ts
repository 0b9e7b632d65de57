import { invalidOption } from '../../options.js';
import { ensureStack } from '../../platform/stack.js';
import type { BackendEvents } from '../../pool/backend.js';
import type { TaskExtras } from '../../pool/task.js';
import type { Peer } from '../../transport/endpoint.js';
import type { InputStore } from '../../transport/input-store.js';
import {
  ENVELOPED,
  type Envelope,
  HAS_DEADLINES,
  IS_SUBTASK,
  NAME_SHIFT,
  WANTS_PROGRESS,
} from '../../transport/protocol.js';
import type { ThreadTask } from '../../transport/thread-task.js';
import { locateUncopyable } from '../../uncopyable.js';
import { pack } from '../../values/index.js';

/** Names may come from outside, so the table is bounded. Any other name travels in its task's envelope. */
const MOST_NAMES = 4096;
const LONGEST_NAME = 256;
const UNLISTED = 0;

function flagsOf({ timeoutMs, startBy, onProgress, parent }: TaskExtras): number {
  const hasDeadlines = timeoutMs !== Infinity || startBy !== Infinity;
  return (
    (hasDeadlines ? HAS_DEADLINES : 0) |
    (onProgress === undefined ? 0 : WANTS_PROGRESS) |
    (parent === undefined ? 0 : IS_SUBTASK)
  );
}

/** Turns a task's name, input and options into what a thread reads. */
export class TaskInputs {
  /** By number. Every thread has a copy. */
  readonly names: string[] = [''];
  private readonly numbers = new Map<string, number>();
  private lastName = '';
  private lastNumber = UNLISTED;
  private readonly inputs: InputStore;
  private readonly events: Pick<BackendEvents, 'reportError'>;
  private readonly threads: ReadonlyMap<number, Pick<Peer, 'send'>>;

  constructor(inputs: InputStore, events: TaskInputs['events'], threads: TaskInputs['threads']) {
    this.inputs = inputs;
    this.events = events;
    this.threads = threads;
  }

  prepare(task: ThreadTask): void {
    if (task.page !== undefined || task.packed !== undefined) return;
    const number = task.name === this.lastName ? this.lastNumber : this.numberOf(task.name);
    const { extras } = task;
    task.header = (number << NAME_SHIFT) | (extras === undefined ? 0 : flagsOf(extras));
    try {
      if (number !== UNLISTED && extras?.attachments === undefined && extras?.stream === undefined) {
        this.inputs.store(task, task.input, extras?.transfer);
      } else this.storeEnveloped(task, number);
    } catch (error) {
      throw locateUncopyable(error, 'input', task.name);
    }
  }

  read(task: ThreadTask): unknown {
    const value = this.inputs.read(task);
    return (task.header & ENVELOPED) === 0 ? value : (value as Envelope)[0];
  }

  private storeEnveloped(task: ThreadTask, number: number): void {
    const { extras } = task;
    const envelope: Envelope = [
      task.input,
      extras?.attachments,
      extras?.stream?.ahead,
      number === UNLISTED ? task.name : undefined,
    ];
    task.header |= ENVELOPED;
    try {
      this.inputs.store(task, envelope, extras?.transfer);
    } catch (error) {
      // If the input is at fault, this throws, with a path that starts at the input and not at the envelope.
      pack(task.input, extras?.transfer);
      if (extras?.attachments === undefined) throw error;
      extras.attachments = undefined;
      this.events.reportError(error, { hook: 'attach', taskName: task.name });
      this.storeEnveloped(task, number);
    }
  }

  private numberOf(name: string): number {
    let number = this.numbers.get(name);
    if (number === undefined) {
      if (typeof name !== 'string') throw invalidOption("A task's name", name, 'a string');
      if (this.names.length >= MOST_NAMES || name.length > LONGEST_NAME) return UNLISTED;
      // A name that only some threads had would shift every later number.
      ensureStack();
      number = this.names.push(name) - 1;
      this.numbers.set(name, number);
      for (const thread of this.threads.values()) thread.send({ type: 'name', name });
    }
    this.lastName = name;
    this.lastNumber = number;
    return number;
  }
}
