import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Consumer, Subscription, Verdict } from '@threadwright/durable';
import { type Job, WaitingError, Worker } from 'bullmq';
import type { Redis } from 'ioredis';
import { createClient, isReadOnlyError } from './client.js';
import { type JobData, progressOf, type Receipt, toTask } from './job.js';
import type { Settings } from './options.js';
import { redisError } from './redis-error.js';
import { forgetStarts, forgetStartsOfRemovedJobs, progressWithStart, startsKeyOf } from './starts.js';
import { storeVerdict } from './verdict.js';

const RECONNECT_MS = 500;
const MAX_STALLED_INTERVAL_MS = 5_000;
/** The starts of completed jobs are gathered for this long, and deleted in one command. */
const FORGET_STARTS_MS = 20;
/** What tells ioredis to connect again and then send the command again. */
const RECONNECT_AND_RESEND = 2;
/** If Redis fails a step of the worker's, BullMQ fails the job. With these it runs again, and is no dead letter. */
const RETRY_AFTER_REDIS_ERROR = { attempts: Number.MAX_SAFE_INTEGER, backoff: { type: 'fixed', delay: RECONNECT_MS } };

let connectionCount = 0;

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
  #connectionNumber = 0;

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

  /** A worker recovers from an outage by itself, but not from one that interrupts its start-up. Then a new one takes over. */
  async #run(): Promise<void> {
    const { signal } = this.#stopping;
    while (!signal.aborted) {
      await this.#work().catch((error) => this.#report(error));
      if (!signal.aborted) await sleep(RECONNECT_MS);
    }
  }

  async #work(): Promise<void> {
    const { connection, queue, prefix, lockMs, timeoutMs } = this.#settings;
    const client = createClient(connection, {
      maxRetriesPerRequest: null,
      retryStrategy: () => RECONNECT_MS,
      // Sent again, so that a verdict outlasts a failover.
      reconnectOnError: (error) => {
        if (!isReadOnlyError(error)) return false;
        // Each script words it differently.
        this.#report(new Error('READONLY The server is a replica, and takes no writes'));
        return RECONNECT_AND_RESEND;
      },
    });
    client.on('ready', () => (this.#connectionNumber = ++connectionCount));
    client.on('error', (error) => this.#report(error));
    const worker: Worker<JobData> = new Worker(queue, (job, token) => this.#process(client, worker, job, token!), {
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
    });
    worker.on('error', (error) => this.#report(error));
    const forgetCompleted = this.#forgetStartsOfCompletedJobs(client, worker);
    const running = worker.waitUntilReady().then(() => {
      this.#lastProblem = undefined;
      client.on('ready', () => {
        // A replica accepts connections, so there only a job shows that the outage is over.
        if (!this.#lastProblem?.startsWith('READONLY')) this.#lastProblem = undefined;
      });
      forgetStartsOfRemovedJobs(client, worker).catch((error) => {
        if (!this.#stopping.signal.aborted) this.#report(error);
      });
      return worker.run();
    });
    await Promise.race([running.catch((error) => this.#report(error)), this.#stopRequested]);

    // Closing waits for Redis, for ever if it is down. So the tasks get all the time they need, and Redis gets a limit.
    const closing = worker.close();
    await Promise.all(this.#handling);
    const deadline = setTimeout(() => {
      this.#report(new Error(`no answer within ${timeoutMs} ms, so tasks that finished here may run again`), false);
      client.disconnect();
    }, timeoutMs);
    await closing;
    if (client.status === 'ready') await forgetCompleted();
    clearTimeout(deadline);
    client.disconnect();
  }

  /** Returns a function that forgets at once those that are still gathered. */
  #forgetStartsOfCompletedJobs(client: Redis, worker: Worker<JobData>): () => Promise<void> {
    const ids: string[] = [];
    // What a failure leaves is deleted when a worker next starts, and the worker reports the outage.
    const forget = () => forgetStarts(client, worker, ids.splice(0)).catch(() => {});
    worker.on('completed', (job) => {
      if (ids.push(job.id!) === 1) setTimeout(forget, FORGET_STARTS_MS).unref();
    });
    return forget;
  }

  async #process(client: Redis, worker: Worker<JobData>, job: Job<JobData>, token: string): Promise<void> {
    Object.assign(job.opts, RETRY_AFTER_REDIS_ERROR);
    this.#lastProblem = undefined;
    worker.concurrency = this.#consumer.limit();
    const { id, name, record } = toTask(job);
    const lease = job.attemptsStarted;
    const progress = lease > 1 ? await progressWithStart(client, worker, job) : progressOf(job);
    const { attempts } = progress;
    const receipt: Receipt = {
      storeId: this.#storeId,
      connectionNumber: this.#connectionNumber,
      startsKey: startsKeyOf(worker),
      jobKey: worker.toKey(id),
      jobId: id,
      lease,
      attempt: attempts + 1,
    };
    const handling = this.#consumer.handle({
      id,
      name,
      record,
      attempts,
      crashed: progress.running === true,
      receipt,
    });
    this.#handling.add(handling);
    const verdict = await handling;
    this.#handling.delete(handling);
    // The worker completes a job and fetches the next in one round trip, but does not say when it has.
    if (verdict.kind === 'done' && !verdict.afterwards) return;
    try {
      await storeVerdict(verdict, job, token, progress).finally(verdict.afterwards);
      if (verdict.kind === 'done') await forgetStarts(client, worker, [id]);
    } catch (error) {
      this.#report(error as Error);
      throw error;
    }
    // Tells the worker that the job has been moved already.
    throw new WaitingError();
  }

  /** An outage is reported once, not at every try. */
  #report(cause: Error, willRetry = true): void {
    if (cause.message === this.#lastProblem) return;
    this.#lastProblem = cause.message;
    this.#consumer.onError(redisError(this.#settings, cause), willRetry);
  }
}
