import type { Consumer, Delivery, Subscription, Verdict } from '../store.js';
import type { Database } from './database.js';
import { LeaseHolder } from './lease-holder.js';
import { reclaimLeases } from './reclaim.js';
import type { Receipt } from './start-marks.js';
import { isLasting, storeError } from './store-error.js';
import type { Lease } from './tables.js';

/** How soon another process's task, or a retry that has come due, is noticed. */
const POLL_MS = 50;
const RECLAIM_MS = 1_000;
const AFTER_ERROR_MS = 1_000;

/** One consumer's loop. Each commit stores the verdicts that have come in, and leases tasks in their place. */
export class LocalSubscription implements Subscription {
  readonly #database: Database;
  readonly #consumer: Consumer;
  readonly #finished: Promise<void>;
  /** The slots of the leases that have no verdict yet. */
  readonly #busySlots = new Set<number>();
  readonly #verdicts = new Map<Lease, Verdict>();
  #holder: LeaseHolder | undefined;
  #lastSerial = 0;
  #reclaimAt = 0;
  #stopping = false;
  #storeHasTasks = false;
  #woken = false;
  #endSleep: (() => void) | undefined;

  constructor(database: Database, consumer: Consumer) {
    this.#database = database;
    this.#consumer = consumer;
    this.#finished = this.#run();
  }

  /** Call after anything that may have made a task ready. */
  wake(): void {
    this.#woken = true;
    this.#endSleep?.();
  }

  stop(): Promise<void> {
    this.#stopping = true;
    this.wake();
    return this.#finished;
  }

  async #run(): Promise<void> {
    let lastProblem: string | undefined;
    let last = false;
    while (!last) {
      this.#woken = false;
      last = this.#stopping && this.#busySlots.size === 0;
      try {
        await this.#step();
        lastProblem = undefined;
        if (!last) await this.#sleep(POLL_MS);
      } catch (cause) {
        const error = await storeError(this.#database.directory.path, 'consumed', cause);
        // After the last step there is no other try.
        const gaveUp = last && this.#verdicts.size > 0;
        if (gaveUp || error.message !== lastProblem) this.#consumer.onError(error, !gaveUp && !isLasting(error));
        lastProblem = error.message;
        for (const [, verdict] of this.#verdicts) verdict.afterwards?.();
        if (!last) await this.#sleep(AFTER_ERROR_MS);
      }
    }
    await this.#holder?.unregister(this.#verdicts.size > 0).catch((error) => this.#consumer.onError(error));
  }

  async #step(): Promise<void> {
    if (!this.#stopping && (!this.#holder || performance.now() >= this.#reclaimAt)) {
      this.#reclaimAt = performance.now() + RECLAIM_MS;
      if (!this.#holder) await this.#look();
      // Before registering, since on a full disk that needs the space of a dead holder's marks.
      await reclaimLeases(this.#database, this.#holder?.id).finally(async () => {
        this.#holder ??= await LeaseHolder.register(this.#database.directory);
      });
    }
    if (!this.#holder) return;
    // Asked here because it can run users' hooks, which must not run while LMDB's write lock is held.
    const limit = this.#consumer.limit();
    if (this.#verdicts.size > 0 || (this.#room(limit) > 0 && (await this.#look()))) {
      while (!(await this.#exchange(limit)));
    }
  }

  #room(limit: number): number {
    return this.#stopping ? 0 : limit - this.#busySlots.size;
  }

  /** True if a task is ready. A read, so that an idle consumer takes no lock. */
  #look(): Promise<boolean> {
    return this.#database.read((tables) => {
      this.#storeHasTasks = tables.size() > 0;
      return tables.hasReady(Date.now());
    });
  }

  /** Changes this object's state only after the commit, which may fail. False if only some of the verdicts fitted. */
  async #exchange(limit: number): Promise<boolean> {
    const { id: holder, marksFile } = this.#holder!;
    let settled: [Lease, Verdict][] = [];
    let settledAll = true;
    const granted = await this.#database.write((tables) => {
      const now = Date.now();
      settled = [...this.#verdicts].slice(0, tables.verdictsThatFit(this.#verdicts));
      settledAll = settled.length === this.#verdicts.size;
      tables.settle(new Map(settled), now);
      const room = this.#room(limit);
      // A lease that is not settled still needs its slot.
      if (room <= 0 || !settledAll) return [];
      let slot = -1;
      const leases = tables.lease(room, now, holder, () => {
        do slot++;
        while (this.#busySlots.has(slot));
        return { slot, serial: ++this.#lastSerial };
      });
      return leases.map((lease): [Lease, Delivery] => {
        const receipt: Receipt = { marksFile, slot: lease.slot, serial: lease.serial };
        const { id, name, attempts, record } = tables.task(lease.entry);
        return [lease, { id, name, attempts, record, crashed: lease.entry.crashed, receipt }];
      });
    });
    for (const [lease, verdict] of settled) {
      this.#verdicts.delete(lease);
      verdict.afterwards?.();
    }
    for (const [lease, delivery] of granted) {
      this.#busySlots.add(lease.slot);
      void this.#consumer.handle(delivery).then((verdict) => {
        this.#busySlots.delete(lease.slot);
        this.#verdicts.set(lease, verdict);
        this.wake();
      });
    }
    return settledAll;
  }

  async #sleep(milliseconds: number): Promise<void> {
    if (this.#woken) return;
    await new Promise<void>((resolve) => {
      const timer = setTimeout(resolve, milliseconds);
      // Like a pool, a backlog keeps the process alive only while it has work.
      if (!this.#storeHasTasks) timer.unref();
      this.#endSleep = () => {
        clearTimeout(timer);
        resolve();
      };
    });
    this.#endSleep = undefined;
  }
}
