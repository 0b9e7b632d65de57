import { availableParallelism } from 'node:os';
import {
  ASLEEP,
  AWAKE,
  DOZE_MS,
  FIRST_SEAT,
  MOST_SEATS,
  SEAT_COUNT,
  SLEEP_COUNT,
  SLEEP_STATE,
} from '../channel/layout.js';
import type { Window } from '../channel/window.js';
import { Couriers } from './couriers.js';
import type { Member } from './member.js';
import type { ThreadTask } from './thread-task.js';

const LONGEST_DOZE_MS = 16;

function wake(desk: Int32Array): void {
  if (Atomics.exchange(desk, SLEEP_STATE, AWAKE) !== AWAKE) Atomics.notify(desk, SLEEP_STATE);
}

/** Sees to it that an open task finds a thread: wakes those that share memory (rule 7), and sends to the others. */
export class Dispatcher {
  /** How many threads that share memory would take a task. */
  sharedCount = 0;
  readonly cores = availableParallelism();
  readonly couriers: Couriers;
  private readonly window: Window<ThreadTask>;
  private readonly members: ReadonlyMap<number, Member>;
  /** Newest first. */
  private shared: Member[] = [];
  /** Those that were asleep at the last look. The oldest thread is woken first, so that the newest can time out. */
  private readonly sleepers: Int32Array[] = [];
  private readonly dozers: Int32Array[] = [];
  private sleepCount = 0;

  constructor(window: Window<ThreadTask>, members: ReadonlyMap<number, Member>) {
    this.window = window;
    this.members = members;
    this.couriers = new Couriers(window, () => this.dispatch());
    window.words[SEAT_COUNT] = Math.min(MOST_SEATS, this.cores - 1);
  }

  /** For a thread that may have died while it was spinning. */
  freeSeatOf(thread: number): void {
    for (let seat = 0; seat < MOST_SEATS; seat++)
      Atomics.compareExchange(this.window.words, FIRST_SEAT + seat, thread, 0);
  }

  /** Call this when a thread may have become available, or ceased to be. */
  recount(): void {
    this.couriers.recall();
    const available = [...this.members.values()].filter((member) => member.isAvailable);
    this.couriers.available = available.flatMap((member) => member.courier ?? []);
    this.shared = available.filter((member) => member.records !== undefined).reverse();
    this.sharedCount = this.shared.length;
    // Dozing threads together wake about as often as there are cores, however many they are.
    this.window.words[DOZE_MS] = Math.min(LONGEST_DOZE_MS, Math.ceil(this.sharedCount / this.cores));
    this.findSleepers();
    this.dispatch();
  }

  /** Call this after publishing. */
  dispatch(): void {
    const { sleepers } = this;
    this.findSleepersIfChanged();
    while (sleepers.length > 0 && this.sharedCount - sleepers.length < this.window.size) wake(sleepers.pop()!);
    // Nothing would tell the owner that a thread with shared memory had run out while tasks waited elsewhere.
    if (this.couriers.available.length > 0) this.couriers.supply(this.sharedCount === 0);
  }

  /** A thread that shares memory, has no task, and can claim none, since none is open (rule 9). */
  findIdle(): Member | undefined {
    const { window } = this;
    if (window.size >= this.sharedCount || window.hasOpenTask()) return undefined;
    return this.shared.findLast((member) => window.claimedBy(member.id) === undefined);
  }

  /** Call this when the owner has run out of results, to wake dozing threads too. */
  rouse(wanted: number): void {
    const { sleepers, dozers } = this;
    this.findSleepersIfChanged();
    while (this.sharedCount - sleepers.length - dozers.length < Math.min(wanted, this.sharedCount))
      wake((dozers.pop() ?? sleepers.pop())!);
  }

  private findSleepersIfChanged(): void {
    if (Atomics.load(this.window.words, SLEEP_COUNT) !== this.sleepCount) this.findSleepers();
  }

  private findSleepers(): void {
    this.sleepCount = Atomics.load(this.window.words, SLEEP_COUNT);
    this.sleepers.length = 0;
    this.dozers.length = 0;
    for (const { connection } of this.shared) {
      const state = Atomics.load(connection.desk!, SLEEP_STATE);
      if (state !== AWAKE) (state === ASLEEP ? this.sleepers : this.dozers).push(connection.desk!);
    }
  }
}
