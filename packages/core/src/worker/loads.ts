import { HIGHEST_SLOT, LOADS } from '../transport/layout.js';

/** A thread that leaves tasks alone for this long is starting, or busy with something that its load does not show. */
const WAIT_FOR_IDLE_MS = 25;
const WAIT_FOR_LIGHTER_MS = 2;

/** Spreads tasks over threads that can each take several. The loads are only hints, so every wait for them has an end. */
export class Loads {
  private readonly window: Int32Array;
  private readonly slot: number;
  private shown = -1;
  /** A digest of the lighter threads' loads, and since when they have stood still. */
  private digest = 0;
  private stillSince = 0;

  constructor(window: Int32Array, slot: number) {
    this.window = window;
    this.slot = slot;
  }

  show(load: number | undefined): void {
    const word = load === undefined ? 0 : load + 1;
    if (word !== this.shown) this.window[LOADS + this.slot] = this.shown = word;
  }

  /** 0 if there are more tasks open than would bring the lighter threads up to `load`. */
  deferMs(load: number, openCount: number, now: number): number {
    const { window } = this;
    let room = 0;
    let digest = 0;
    let hasIdle = false;
    for (let slot = window[HIGHEST_SLOT]!; slot > 0; slot--) {
      const word = Atomics.load(window, LOADS + slot);
      if (word === 0 || word > load || slot === this.slot) continue;
      room += load + 1 - word;
      digest = (digest * 31 + slot * 1021 + word) | 0;
      hasIdle ||= word === 1;
    }
    if (digest !== this.digest) this.stillSince = now;
    this.digest = digest;
    return openCount > room
      ? 0
      : Math.max(0, this.stillSince + (hasIdle ? WAIT_FOR_IDLE_MS : WAIT_FOR_LIGHTER_MS) - now);
  }

  /** Call this when the thread has no task, so that the next wait is counted afresh. */
  forget(): void {
    this.digest = 0;
  }
}
