import { setTimeout as sleep } from 'node:timers/promises';
import { ThreadPoolExecutor, workerThreads } from '@threadwright/core';
import type { Fatal } from './job.js';
import { Ledger } from './ledger.js';
import { type MemorySample, sampleMemory } from './memory.js';
import { type Plan, planTask } from './plan.js';
import { type Random, seededRandom } from './random.js';
import { MOST_THREADS, Saboteur } from './saboteur.js';
import type * as tasks from './tasks.js';

export interface StormOptions {
  readonly tasks: number;
  readonly kills: number;
  readonly seed: number;
}

const MEMORY_SAMPLES = 20;
const TASKS_PER_RESIZE = 10_000;
/** A cancellation comes up to this many submissions later, so that it finds its task queued, running or done. */
const CANCEL_SPREAD = 512;
/** A pool that takes no task for this long is wedged. */
const STALL_MS = 30_000;

/** One run: submits every task to a pool under sabotage, and keeps the ledger. */
export class Storm {
  readonly ledger: Ledger;
  readonly saboteur: Saboteur;
  readonly memory: MemorySample[] = [];
  private readonly options: StormOptions;
  private readonly random: Random;
  private readonly pool: ThreadPoolExecutor<typeof tasks>;
  private readonly cancellations = Array.from({ length: CANCEL_SPREAD }, (): (() => unknown)[] => []);

  constructor(options: StormOptions) {
    const ledger = new Ledger(options.tasks);
    this.options = options;
    this.ledger = ledger;
    this.random = seededRandom(options.seed);
    this.saboteur = new Saboteur(seededRandom(~options.seed));
    this.pool = new ThreadPoolExecutor({
      name: 'chaos',
      tasks: new URL('./tasks.js', import.meta.url),
      maximumPoolSize: MOST_THREADS,
      keepAliveMs: 200,
      interruptGraceMs: 10,
      threadFactory: this.saboteur.tap(workerThreads({ workerData: ledger.runs })),
      onUncaughtError: (error) => ledger.uncaught(error),
      plugins: [this.saboteur.plugin, { afterExecute: ({ tag }, end) => ledger.ended(tag as number, end) }],
    });
  }

  /** Resolves to whether the pool terminated by itself. */
  async run(onProgress: (submitted: number) => void): Promise<boolean> {
    const { pool, saboteur } = this;
    const { tasks: total } = this.options;
    // Stopping a wedged pool would settle its futures and hide the loss, so it is left as it is.
    let watchdog: NodeJS.Timeout;
    const stalled = new Promise<false>((resolve) => {
      watchdog = setTimeout(resolve, STALL_MS, false);
    });
    const submitAll = async (): Promise<true> => {
      for (let id = 0; id < total; id++) {
        if (id % TASKS_PER_RESIZE === 0) saboteur.resize(pool);
        if (id % 1000 === 0) watchdog.refresh();
        if (id >= (this.memory.length * total) / MEMORY_SAMPLES) {
          // At rest, since the length of the queue would swamp a leak.
          while (pool.stats().activeCount > 0) await sleep(1);
          this.memory.push(sampleMemory());
          onProgress(id);
        }
        for (const cancel of this.cancellations[id % CANCEL_SPREAD]!.splice(0)) cancel();
        await this.submit(planTask(id, this.random, this.strikeIfBehind(id)));
      }
      await pool.close();
      // The last thread's exit is what resolved that, and is still on the stack.
      await sleep(1);
      return true;
    };
    return Promise.race([submitAll(), stalled]).finally(() => clearTimeout(watchdog));
  }

  /** Not every strike kills, so it strikes more often than needed, and aims to be done well before the end. */
  private strikeIfBehind(id: number): Fatal | undefined {
    const { tasks: total, kills } = this.options;
    if (id % Math.ceil(total / kills / 4) !== 0 || this.saboteur.kills >= (1.2 * kills * id) / total) return undefined;
    return this.saboteur.strike(this.pool);
  }

  private async submit(plan: Plan): Promise<void> {
    const { ledger } = this;
    const { job, timeoutMs, queueTimeoutMs, cancelBy } = plan;
    const controller = cancelBy === 'signal' ? new AbortController() : undefined;
    const cancellations = cancelBy && this.cancellations[(job.id + 1 + this.random(CANCEL_SPREAD)) % CANCEL_SPREAD];
    const transfer = plan.transfers ? [job.payload!.buffer] : undefined;
    const options = { tag: job.id, timeoutMs, queueTimeoutMs, transfer, signal: controller?.signal };
    try {
      const { future } = await this.pool.submitWhenReady('work', job, options);
      future.then(
        (answer) => ledger.fulfilled(plan, answer),
        (error) => ledger.rejected(plan, error),
      );
      cancellations?.push(controller === undefined ? () => future.cancel() : () => controller.abort());
    } catch (error) {
      ledger.rejected(plan, error);
    }
  }
}
