import type { Page, Stored } from '../channel/inputs.js';
import type { Entry } from '../channel/window.js';
import { Task } from '../pool/task.js';
import type { Parcel, Transferable } from '../values/index.js';

/** A task with its place in the window and its encoded input. */
export class ThreadTask extends Task implements Entry, Stored {
  position = 0;
  header = 0;
  page: Page | undefined = undefined;
  offset = 0;
  length = 0;
  parcel: Parcel | undefined = undefined;

  /** The caller's objects that are still to be detached. Gives them once. */
  takeTransferList(): readonly Transferable[] | undefined {
    const transfer = this.extras?.transfer;
    if (transfer !== undefined) this.extras!.transfer = undefined;
    return transfer;
  }
}
