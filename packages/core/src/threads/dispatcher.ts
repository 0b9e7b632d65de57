import { ASLEEP, AWAKE, SLEEP_COUNT, SLEEP_STATE } from '../channel/layout.js';
import type { Window } from '../channel/window.js';
import type { Member } from './member.js';
import type { ThreadTask } from './thread-task.js';

/** Sees to it that an open task finds a thread: wakes those that share memory (rule 7), and sends to the others. */
export class Dispatcher {
  /** How many threads that share memory would take a task. */
  sharedCount = 0;
  private readonly window: Window<ThreadTask>;
  private readonly members: ReadonlyMap<number, Member>;
  /** Newest first. */
  private shared: Member[] = [];
  private remote: Member[] = [];
  /** Those that were asleep at the last look. The oldest thread is woken first, so that the newest can time out. */
  private readonly sleepers: Int32Array[] = [];
  private sleepCount = 0;

  constructor(window: Window<ThreadTask>, members: ReadonlyMap<number, Member>) {
    this.window = window;
    this.members = members;
  }

  /** Call this when a thread may have become available, or ceased to be. */
  recount(): void {
    const available = [...this.members.values()].filter((member) => member.isAvailable);
    this.remote = available.filter((member) => member.records === undefined);
    this.shared = available.filter((member) => member.records !== undefined).reverse();
    this.sharedCount = this.shared.length;
    this.findSleepers(Atomics.load(this.window.words, SLEEP_COUNT));
    this.dispatch();
  }

  /** Call this after publishing. */
  dispatch(): void {
    this.keepAwake(this.window.size);
    for (let index = 0; index < this.remote.length; index++) this.remote[index]!.claimOnItsBehalf();
  }

  /** A thread that shares memory, has no task, and can claim none, since none is open (rule 9). */
  findIdle(): Member | undefined {
    const { window } = this;
    if (window.size >= this.sharedCount || window.hasOpenTask()) return undefined;
    return this.shared.findLast((member) => window.claimedBy(member.id) === undefined);
  }

  wakeAllIfTaskWaits(): void {
    if (this.window.hasOpenTask()) this.keepAwake(Infinity);
  }

  private keepAwake(wanted: number): void {
    const { sleepers } = this;
    const sleepCount = Atomics.load(this.window.words, SLEEP_COUNT);
    if (sleepCount !== this.sleepCount) this.findSleepers(sleepCount);
    while (sleepers.length > 0 && this.sharedCount - sleepers.length < wanted) {
      const desk = sleepers.pop()!;
      if (Atomics.exchange(desk, SLEEP_STATE, AWAKE) === ASLEEP) Atomics.notify(desk, SLEEP_STATE);
    }
  }

  private findSleepers(sleepCount: number): void {
    this.sleepCount = sleepCount;
    this.sleepers.length = 0;
    for (const { connection } of this.shared) {
      if (Atomics.load(connection.desk!, SLEEP_STATE) === ASLEEP) this.sleepers.push(connection.desk!);
    }
  }
}
