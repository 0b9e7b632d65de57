import type { Stored } from '../channel/inputs.js';
import type { Page } from '../channel/pages.js';
import type { Entry } from '../channel/window.js';
import type { Pool } from '../pool/pool.js';
import { Task } from '../pool/task.js';
import type { Transferable } from '../values/index.js';

/** A task with its place in the window and its encoded input. */
export class ThreadTask extends Task implements Entry, Stored {
  readonly name: string;
  position = 0;
  header = 0;
  page: Page | undefined = undefined;
  offset = 0;
  length = 0;
  parcel: Stored['parcel'] = undefined;

  constructor(pool: Pool, name: string, input: unknown) {
    super(pool, input);
    this.name = name;
  }

  /** The caller's objects that are still to be detached. Gives them once. */
  takeTransferList(): readonly Transferable[] | undefined {
    const transfer = this.extras?.transfer;
    if (transfer !== undefined) this.extras!.transfer = undefined;
    return transfer;
  }
}
