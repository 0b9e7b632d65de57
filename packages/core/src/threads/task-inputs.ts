import type { Inputs } from '../channel/inputs.js';
import { ENVELOPED, HAS_DEADLINES, NAME_SHIFT } from '../channel/layout.js';
import type { Envelope } from '../channel/mail.js';
import { invalidOption } from '../options.js';
import { locateUncopyable } from '../uncopyable.js';
import { pack } from '../values/index.js';
import type { ThreadTask } from './thread-task.js';

/** Names may come from outside, so the table is bounded. Any other name travels in its task's envelope. */
const MOST_NAMES = 4096;
const LONGEST_NAME = 256;
const UNLISTED = 0;

/** Turns a task's name, input and options into what a thread reads. */
export class TaskInputs {
  /** By number. Every thread has a copy. */
  readonly names: string[] = [''];
  private readonly numbers = new Map<string, number>();
  private lastName = '';
  private lastNumber = UNLISTED;
  private readonly inputs: Inputs;
  private readonly announce: (name: string) => void;

  constructor(inputs: Inputs, announce: (name: string) => void) {
    this.inputs = inputs;
    this.announce = announce;
  }

  prepare(task: ThreadTask): void {
    if (task.page !== undefined || task.parcel !== undefined) return;
    const number = task.name === this.lastName ? this.lastNumber : this.numberOf(task.name);
    const { extras } = task;
    task.header = number << NAME_SHIFT;
    if (extras !== undefined && (extras.timeoutMs !== Infinity || extras.startBy !== Infinity))
      task.header |= HAS_DEADLINES;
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
      task.pool.reportError(error, { hook: 'attach', taskName: task.name });
      this.storeEnveloped(task, number);
    }
  }

  private numberOf(name: string): number {
    let number = this.numbers.get(name);
    if (number === undefined) {
      if (typeof name !== 'string') throw invalidOption("A task's name", name, 'a string');
      if (this.names.length >= MOST_NAMES || name.length > LONGEST_NAME) return UNLISTED;
      number = this.names.push(name) - 1;
      this.numbers.set(name, number);
      this.announce(name);
    }
    this.lastName = name;
    this.lastNumber = number;
    return number;
  }
}
