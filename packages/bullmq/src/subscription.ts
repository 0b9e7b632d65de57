import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Consumer, Subscription, Verdict } from '@threadwright/durable';
import { type Job, Worker } from 'bullmq';
import { batchScripts } from './batch-scripts.js';
import { type JobData, progressOf, type Receipt, toTask } from './job.js';
import { createClient } from './link.js';
import type { Settings } from './options.js';
import { redisError } from './redis-error.js';
import { type RetryLater, storeVerdict } from './verdict.js';

const RECONNECT_MS = 500;
const MAX_STALLED_INTERVAL_MS = 5_000;

/** One consumer as a BullMQ worker, which holds the locks, delays retries and finds stalled jobs. */
export class BullmqSubscription implements Subscription {
  readonly #settings: Settings;
  readonly #storeId: string;
  readonly #consumer: Consumer;
  readonly #handling = new Set<Promise<Verdict>>();
  readonly #stopping = new AbortController();
  readonly #stopRequested = once(this.#stopping.signal, 'abort');
  readonly #finished: Promise<void>;
  #lastProblem: string | undefined;

  constructor(settings: Settings, storeId: string, consumer: Consumer) {
    this.#settings = settings;
    this.#storeId = storeId;
    this.#consumer = consumer;
    this.#finished = this.#run();
  }

  stop(): Promise<void> {
    this.#stopping.abort();
    return this.#finished;
  }

  /** A worker rides out an outage by itself, but not one that interrupts its start-up. Then a new one takes over. */
  async #run(): Promise<void> {
    const { signal } = this.#stopping;
    while (!signal.aborted) {
      await this.#work();
      if (!signal.aborted) await sleep(RECONNECT_MS);
    }
  }

  async #work(): Promise<void> {
    const { connection, queue, prefix, lockMs, timeoutMs } = this.#settings;
    const client = createClient(connection, { maxRetriesPerRequest: null, retryStrategy: () => RECONNECT_MS });
    batchScripts(client);
    client.on('error', (error) => this.#report(error));
    const worker: Worker<JobData> = new Worker(queue, (job, token) => this.#process(worker, job, token!), {
      connection: client,
      prefix,
      autorun: false,
      concurrency: this.#consumer.limit(),
      lockDuration: lockMs,
      stalledInterval: Math.min(lockMs, MAX_STALLED_INTERVAL_MS),
      // BullMQ would count a stall against every job that a dead process had leased.
      maxStalledCount: Number.MAX_SAFE_INTEGER,
      runRetryDelay: RECONNECT_MS,
      removeOnComplete: { count: 0 },
      settings: { backoffStrategy: (_attempts, _type, error) => (error as RetryLater).delayMs ?? RECONNECT_MS },
    });
    worker.on('error', (error) => this.#report(error));
    const running = worker.waitUntilReady().then(() => {
      this.#lastProblem = undefined;
      client.on('ready', () => (this.#lastProblem = undefined));
      return worker.run();
    });
    await Promise.race([running.catch((error) => this.#report(error)), this.#stopRequested]);

    // Closing waits for Redis, for ever if it is down. So the tasks get all the time they need, and Redis gets a limit.
    const closing = worker.close();
    await Promise.all(this.#handling);
    const deadline = setTimeout(() => {
      this.#report(new Error(`no answer within ${timeoutMs} ms, so tasks that finished here may run again`));
      client.disconnect();
    }, timeoutMs);
    await closing;
    clearTimeout(deadline);
    client.disconnect();
  }

  async #process(worker: Worker<JobData>, job: Job<JobData>, token: string): Promise<void> {
    worker.concurrency = this.#consumer.limit();
    const { id, name, record, attempts } = toTask(job);
    const receipt: Receipt = { storeId: this.#storeId, jobKey: worker.toKey(id), token, attempt: attempts + 1 };
    const handling = this.#consumer.handle({
      id,
      name,
      record,
      attempts,
      crashed: progressOf(job).running === true,
      receipt,
    });
    this.#handling.add(handling);
    const verdict = await handling;
    this.#handling.delete(handling);
    // The worker completes a job and fetches the next in one round trip, but does not say when it has.
    if (verdict.kind === 'done' && !verdict.afterwards) return;
    throw await storeVerdict(verdict, job, token, attempts).finally(verdict.afterwards);
  }

  /** An outage is reported once, not at every try. */
  #report(cause: Error): void {
    if (cause.message === this.#lastProblem) return;
    this.#lastProblem = cause.message;
    this.#consumer.onError(redisError(this.#settings, cause));
  }
}
