import { availableParallelism } from '../../platform/host.js';
import {
  ASLEEP,
  FIRST_SPINNER,
  MOST_SPINNERS,
  SLEEP_COUNT,
  SPINNER_COUNT,
  STANDBY_MS,
  STANDING_BY,
} from '../layout.js';
import type { SharedEndpoint } from './shared-endpoint.js';

const LONGEST_STANDBY_MS = 16;

/** Keeps enough threads awake for the published tasks (rule 7). */
export class Waker {
  readonly cores = availableParallelism();
  /** The threads that would take a task, newest first. */
  private threads: readonly SharedEndpoint[] = [];
  /** Those that were asleep at the last look. The oldest thread is woken first, so that the newest can time out. */
  private readonly sleeping: SharedEndpoint[] = [];
  private readonly standingBy: SharedEndpoint[] = [];
  private sleepCount = 0;
  private readonly words: Int32Array;

  constructor(words: Int32Array) {
    this.words = words;
    words[SPINNER_COUNT] = Math.min(MOST_SPINNERS, this.cores - 1);
  }

  get threadCount(): number {
    return this.threads.length;
  }

  setThreads(oldestFirst: readonly SharedEndpoint[]): void {
    this.threads = oldestFirst.toReversed();
    // Threads that stand by together wake about as often as there are cores, however many they are.
    this.words[STANDBY_MS] = Math.min(LONGEST_STANDBY_MS, Math.ceil(oldestFirst.length / this.cores));
    this.findSleepers();
  }

  /** For a thread that may have died while it was spinning. */
  forget(thread: number): void {
    for (let index = 0; index < MOST_SPINNERS; index++)
      Atomics.compareExchange(this.words, FIRST_SPINNER + index, thread, 0);
  }

  /** Call this after publishing. A thread that stands by counts as awake. */
  wakeFor(taskCount: number): void {
    const { sleeping } = this;
    if (Atomics.load(this.words, SLEEP_COUNT) !== this.sleepCount) this.findSleepers();
    while (sleeping.length > 0 && this.threads.length - sleeping.length < taskCount) wakeLast(sleeping);
  }

  /** Call this when the owner has run out of results, to wake those that stand by too. */
  rouse(wanted: number): void {
    const { sleeping, standingBy, threads } = this;
    if (Atomics.load(this.words, SLEEP_COUNT) !== this.sleepCount) this.findSleepers();
    while (threads.length - sleeping.length - standingBy.length < Math.min(wanted, threads.length))
      wakeLast(standingBy.length > 0 ? standingBy : sleeping);
  }

  private findSleepers(): void {
    const { sleeping, standingBy, threads } = this;
    const sleepCount = Atomics.load(this.words, SLEEP_COUNT);
    sleeping.length = standingBy.length = 0;
    for (let index = 0; index < threads.length; index++) {
      const state = threads[index]!.sleepState;
      if (state === ASLEEP) sleeping.push(threads[index]!);
      else if (state === STANDING_BY) standingBy.push(threads[index]!);
    }
    this.sleepCount = sleepCount;
  }
}

/** It leaves the list only once it has been woken, in case the stack overflows. */
function wakeLast(endpoints: SharedEndpoint[]): void {
  endpoints[endpoints.length - 1]!.port.wake();
  endpoints.pop();
}
