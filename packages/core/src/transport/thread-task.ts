import { Task } from '../pool/task.js';
import type { PackedValue, Transferable } from '../values/index.js';
import type { Page } from './pages.js';
import type { Ticket } from './protocol.js';

/** A task with its place in a window and its encoded input. */
export class ThreadTask extends Task {
  readonly name: string;
  runId = 0;
  header = 0;
  /** The input is `length` bytes at `offset` in a page, or else it is `packed`. */
  page: Page | undefined = undefined;
  offset = 0;
  length = 0;
  packed: PackedValue | undefined = undefined;
  /** Since it was last published: whether a thread has been sent the input, and whether the owner still has it. */
  delivery: 'unsent' | 'copied' | 'moved' = 'unsent';
  /** Set once the thread has told. */
  startedAt: number | undefined = undefined;
  outputBytes = 0;

  constructor(id: number, name: string, input: unknown) {
    super(id, input);
    this.name = name;
  }

  /** The slot whose window it belongs in, or 0 for the common one. */
  get slot(): number {
    return this.extras === undefined ? 0 : this.extras.slot;
  }

  get ticket(): Ticket {
    const { runId, header, extras } = this;
    return { runId, header, timeoutMs: extras?.timeoutMs ?? Infinity, startBy: extras?.startBy ?? Infinity };
  }

  resultBytes(): number {
    return this.outputBytes;
  }

  /** The caller's objects that are still to be detached. Gives them once. */
  takeTransferList(): readonly Transferable[] | undefined {
    const transfer = this.extras?.transfer;
    if (transfer !== undefined) this.extras!.transfer = undefined;
    return transfer;
  }
}
