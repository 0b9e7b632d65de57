import { AsyncContext } from '@threadwright/core';
import { Alarm, now } from './alarm.js';
import { Heap, NOT_IN_HEAP, type Timed } from './heap.js';

/** When more are due at once, the event loop turns in between, so that results come in and other timers fire. */
const MOST_DUE_PER_TURN = 1024;
/** An item takes several times the memory once it is released, so a million that fall due together go a part at a time. */
const MOST_UNCONFIRMED = 16_384;

/** Holds any number of items until their times, on one timer. */
export class Timetable<Item extends Timed> {
  readonly #heap = new Heap<Item>();
  readonly #alarm: Alarm;
  readonly #onDue: (item: Item) => void;
  /** The timer outlives the request that happened to set it, and must not keep that request's async context. */
  readonly #scope = new AsyncContext('ThreadwrightScheduler');
  #unconfirmed = 0;

  constructor(onDue: (item: Item) => void, keepsProcessAlive: boolean) {
    this.#onDue = onDue;
    this.#alarm = new Alarm(() => this.#releaseDue(), keepsProcessAlive);
  }

  /** In no particular order. */
  get items(): readonly Item[] {
    return this.#heap.items;
  }

  add(item: Item): void {
    this.#heap.add(item);
    this.#updateAlarm();
  }

  /** Does nothing for an item that it does not hold. */
  remove(item: Item): void {
    if (item.heapIndex === NOT_IN_HEAP) return;
    this.#heap.remove(item);
    this.#updateAlarm();
  }

  /** Call this once for each item that was released, when it no longer waits to be dealt with. */
  confirm(): void {
    if (this.#unconfirmed-- === MOST_UNCONFIRMED) this.#updateAlarm();
  }

  #releaseDue(): void {
    const time = now();
    for (let count = 0; count < MOST_DUE_PER_TURN && this.#unconfirmed < MOST_UNCONFIRMED; count++) {
      const first = this.items[0];
      if (first === undefined || first.dueAt > time) break;
      this.#heap.remove(first);
      this.#unconfirmed++;
      this.#onDue(first);
    }
    this.#updateAlarm();
  }

  /** An alarm that is too early is left as it is: it finds nothing due, which costs less than moving it each time. */
  #updateAlarm(): void {
    const alarm = this.#alarm;
    const first = this.items[0];
    if (first === undefined || this.#unconfirmed === MOST_UNCONFIRMED) alarm.clear();
    else if (first.dueAt < (alarm.dueAt ?? Infinity)) this.#scope.runInAsyncScope(alarm.set, alarm, first.dueAt);
  }
}
