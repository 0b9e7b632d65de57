import { IN_SLOT_WINDOW, SLOT_WINDOW_BYTES } from './layout.js';
import { NO_RUN } from './protocol.js';
import type { ThreadTask } from './thread-task.js';
import { Window } from './window.js';

/** A pool's windows: the common one, and those of the slots. */
export class Windows {
  readonly common: Window;
  /** A window stays once it is made. */
  readonly bySlot = new Map<number, Window>();

  constructor(buffer: SharedArrayBuffer) {
    this.common = new Window(buffer, 0);
  }

  /** How many tasks are published and not yet seen to end. */
  get size(): number {
    return this.bySlot.size === 0 ? this.common.size : this.common.size + this.sizeOfSlots;
  }

  /** The window that a task belongs in. */
  of(task: ThreadTask): Window {
    return task.extras === undefined ? this.common : this.inSlot(task.extras.slot);
  }

  /** The task that a record from the thread in `slot` is about. */
  find(runId: number, slot: number): ThreadTask | undefined {
    if (runId === NO_RUN) return undefined;
    return ((runId & IN_SLOT_WINDOW) === 0 ? this.common : this.bySlot.get(slot))?.find(runId);
  }

  claimedBy({ id, slot }: { readonly id: number; readonly slot: number }): ThreadTask[] {
    const tasks = this.common.claimedBy(id);
    const keyed = this.bySlot.get(slot)?.claimedBy(id);
    return keyed?.length ? [...tasks, ...keyed].sort((one, other) => one.id - other.id) : tasks;
  }

  /** Whether the thread in `slot` has a task to claim. */
  hasOpenTask(slot: number): boolean {
    return this.common.hasOpenTask() || (this.bySlot.get(slot)?.hasOpenTask() ?? false);
  }

  /** Opens claimed tasks again. Their threads must never be able to begin them. */
  reopen(tasks: readonly ThreadTask[]): void {
    for (const task of tasks) this.of(task).remove(task);
    for (const window of new Set(tasks.map((task) => this.of(task))))
      window.reopen(tasks.filter((task) => this.of(task) === window));
  }

  private inSlot(slot: number): Window {
    let window = slot === 0 ? this.common : this.bySlot.get(slot);
    if (window === undefined) {
      window = new Window(new SharedArrayBuffer(SLOT_WINDOW_BYTES), IN_SLOT_WINDOW);
      this.bySlot.set(slot, window);
    }
    return window;
  }

  private get sizeOfSlots(): number {
    let size = 0;
    for (const window of this.bySlot.values()) size += window.size;
    return size;
  }
}
