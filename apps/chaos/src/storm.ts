import { setTimeout as sleep } from 'node:timers/promises';
import { ThreadPoolExecutor, workerThreads } from '@threadwright/core';
import { childProcesses } from '@threadwright/process';
import { callbacks, type Fatal, type Job } from './job.js';
import { Ledger } from './ledger.js';
import { type MemorySample, sampleMemory } from './memory.js';
import { type Plan, planTask } from './plan.js';
import { type Random, seededRandom } from './random.js';
import { MOST_THREADS, Saboteur } from './saboteur.js';
import type * as tasks from './tasks.js';

export const FACTORIES = { threads: workerThreads, processes: childProcesses };

export interface StormOptions {
  readonly factory: keyof typeof FACTORIES;
  readonly tasksPerThread: number;
  readonly tasks: number;
  readonly kills: number;
  readonly seed: number;
}

const MEMORY_SAMPLES = 20;
const TASKS_PER_RESIZE = 10_000;
/** A short run uses each control once at least. */
const LEAST_CONTROLS = 6;
/** A cancellation comes up to this many submissions later, so that it finds its task queued, running or done. */
const CANCEL_SPREAD = 512;
/** A pool that takes no task for this long is wedged. */
const STALL_MS = 30_000;

/** One run: submits every task to a pool under sabotage, and keeps the ledger. */
export class Storm {
  readonly ledger: Ledger;
  readonly saboteur: Saboteur;
  /** Taken before the pool is made, since that reserves its window. */
  readonly memoryBefore = sampleMemory();
  readonly memory: MemorySample[] = [];
  private readonly options: StormOptions;
  private readonly random: Random;
  private readonly pool: ThreadPoolExecutor<typeof tasks, typeof callbacks>;
  private readonly cancellations = Array.from({ length: CANCEL_SPREAD }, (): (() => unknown)[] => []);

  constructor(options: StormOptions, runLogPath: string) {
    const ledger = new Ledger(options.tasks, options.tasksPerThread > 1);
    this.options = options;
    this.ledger = ledger;
    this.random = seededRandom(options.seed);
    this.saboteur = new Saboteur(seededRandom(~options.seed));
    this.pool = new ThreadPoolExecutor({
      name: 'chaos',
      tasks: new URL('./tasks.js', import.meta.url),
      maximumPoolSize: MOST_THREADS,
      tasksPerThread: options.tasksPerThread,
      callbacks,
      keepAliveMs: 200,
      interruptGraceMs: 10,
      threadFactory: this.saboteur.tap(FACTORIES[options.factory]({ argv: [runLogPath] })),
      onUncaughtError: (error) => ledger.uncaught(error),
      plugins: [
        this.saboteur.plugin,
        {
          afterExecute: ({ tag, orderKey, parent }, end) => {
            if (parent === undefined) ledger.ended(tag as number, orderKey, end);
          },
        },
      ],
    });
  }

  /** Resolves to whether the pool terminated by itself. */
  async run(onProgress: (submitted: number) => void): Promise<boolean> {
    const { pool, saboteur, ledger } = this;
    const { tasks: total } = this.options;
    const tasksPerControl = Math.min(TASKS_PER_RESIZE, Math.floor(total / LEAST_CONTROLS));
    // Stopping a wedged pool would settle its futures and hide the loss, so it is left as it is.
    let watchdog: NodeJS.Timeout;
    const stalled = new Promise<false>((resolve) => {
      watchdog = setTimeout(resolve, STALL_MS, false);
    });
    const submitAll = async (): Promise<true> => {
      for (let id = 0; id < total; id++) {
        if (id % TASKS_PER_RESIZE === 0) {
          saboteur.resize(pool);
          ledger.resized(id);
        }
        // Not at a round number, where the pool has just been left to drain.
        if ((id + 100) % tasksPerControl === 0)
          for (const { input } of saboteur.control(pool)) ledger.returnedUnstarted((input as Job).id);
        if (id % 1000 === 0) watchdog.refresh();
        if (id >= (this.memory.length * total) / MEMORY_SAMPLES) {
          // At rest, since the length of the queue would swamp a leak.
          await pool.whenIdle();
          await sleep(1);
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
    const { job, timeoutMs, queueTimeoutMs, cancelBy, orderKey, threadKey } = plan;
    const controller = cancelBy === 'signal' ? new AbortController() : undefined;
    const cancellations = cancelBy && this.cancellations[(job.id + 1 + this.random(CANCEL_SPREAD)) % CANCEL_SPREAD];
    const transfer = plan.transfers ? [job.payload!.buffer] : undefined;
    const onProgress = job.behaviour === 'progress' ? (value: unknown) => ledger.progressed(job.id, value) : undefined;
    const options = {
      tag: job.id,
      timeoutMs,
      queueTimeoutMs,
      orderKey,
      threadKey,
      onProgress,
      transfer,
      signal: controller?.signal,
    };
    try {
      const { future } = await this.pool.submitWhenReady('work', job, options);
      future.then(
        (answer) => ledger.fulfilled(plan, answer),
        (error) => ledger.rejected(plan, error),
      );
      cancellations?.push(
        controller === undefined ? () => future.cancel(cancelBy === 'cancel') : () => controller.abort(),
      );
    } catch (error) {
      ledger.rejected(plan, error);
    }
  }
}
