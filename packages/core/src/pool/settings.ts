import type { WorkQueue } from '@threadwright/queues';
import type { ExecutorOptions, Reconfiguration } from '../api/executor.js';
import type { RejectionPolicy } from '../api/policy.js';
import type { TaskInfo } from '../api/task.js';
import { checkOption, checkOptions, invalidOption, type OptionRule, optionRules, outOfRange } from '../options.js';

const DEFAULT_QUEUE_CAPACITY = 1_048_576;

const { anything, array, boolean, count, duration, withMethods } = optionRules;

function changeableRules(sizeLimit: number) {
  return {
    corePoolSize: count(0, sizeLimit),
    maximumPoolSize: count(1, sizeLimit),
    keepAliveMs: duration,
    allowCoreThreadTimeOut: boolean,
    maxQueuedBytes: count(1),
    rejectionPolicy: withMethods('a RejectionPolicy', 'rejected'),
  };
}

/** `sizeLimit` is the most threads that this kind of executor can have. */
export function executorRules(sizeLimit: number): Record<keyof ExecutorOptions, OptionRule> {
  return {
    ...changeableRules(sizeLimit),
    name: ['a string that is not empty', (name) => typeof name === 'string' && name !== ''],
    queue: withMethods('a WorkQueue', 'offer', 'poll', 'remove'),
    growth: ["'queue-first' or 'eager'", (growth) => growth === 'queue-first' || growth === 'eager'],
    interruptGraceMs: duration,
    onUncaughtError: optionRules.function,
    plugins: array,
  };
}

/** Two pools on one queue would run each other's tasks. */
const queuesInUse = new WeakSet<object>();

function checkQueue(queue: WorkQueue<TaskInfo>): void {
  checkOption('queue.capacity', queue.capacity, count(0));
  if (queue.order !== undefined && queue.order !== 'fifo' && typeof queue.order !== 'function')
    throw invalidOption('queue.order', queue.order, "'fifo', a comparator or undefined");
  if (queue.size > 0 || queuesInUse.has(queue)) throw invalidOption('queue', queue, 'empty, and used by no other pool');
}

/** The settings in force. Only its own methods change them. */
export class Settings {
  corePoolSize = 0;
  maximumPoolSize = 1;
  keepAliveMs = 60_000;
  allowCoreThreadTimeOut = false;
  maxQueuedBytes = 2 ** 30;
  /** Undefined is the abort policy. */
  rejectionPolicy: RejectionPolicy | undefined = undefined;
  /** Undefined is the default: first in, first out, in the list that the pool keeps anyway. */
  readonly queue: WorkQueue<TaskInfo> | undefined;
  readonly growth: 'queue-first' | 'eager';
  readonly interruptGraceMs: number;
  readonly tasksPerThread: number;
  private defaultCapacity = DEFAULT_QUEUE_CAPACITY;
  private readonly sizeLimit: number;

  /** Each option has passed its rule. This checks them against each other. */
  constructor(
    options: ExecutorOptions & { tasksPerThread?: number | undefined },
    defaultSize: number,
    sizeLimit: number,
  ) {
    const { corePoolSize = options.maximumPoolSize ?? Math.min(defaultSize, sizeLimit), queue, growth } = options;
    const usualMaximum = Math.max(1, corePoolSize);
    const { maximumPoolSize = usualMaximum } = options;
    this.queue = queue;
    this.growth = growth ?? 'queue-first';
    this.interruptGraceMs = options.interruptGraceMs ?? 2000;
    this.tasksPerThread = options.tasksPerThread ?? 1;
    this.sizeLimit = sizeLimit;
    this.apply({ ...options, corePoolSize, maximumPoolSize });
    if (maximumPoolSize > usualMaximum && queue === undefined && growth === undefined) {
      const reason =
        "threads above the core size start only when the queue is full (give a smaller queue, or growth: 'eager')";
      const allowed = `${usualMaximum} with corePoolSize ${corePoolSize} and the default queue, since ${reason}`;
      throw outOfRange('maximumPoolSize', maximumPoolSize, allowed);
    }
    if (queue === undefined) return;
    checkQueue(queue);
    queuesInUse.add(queue);
  }

  get queueCapacity(): number {
    return this.queue === undefined ? this.defaultCapacity : this.queue.capacity;
  }

  /** How many slots the thread keys are spread over: as many as the pool has threads when it is busy but not full. */
  get keyedSlots(): number {
    const size = this.growth === 'eager' || this.corePoolSize === 0 ? this.maximumPoolSize : this.corePoolSize;
    return Math.min(size, this.sizeLimit);
  }

  /** Applies all of the changes or, if one is invalid, none. */
  change(changes: Reconfiguration): void {
    checkOptions(changes, { ...changeableRules(this.sizeLimit), queueCapacity: anything });
    const { queueCapacity = this.queueCapacity } = changes;
    const { queue } = this;
    if (queueCapacity === this.queueCapacity) {
      this.apply(changes);
      return;
    }
    if (queue !== undefined && queue.setCapacity === undefined)
      throw outOfRange('queueCapacity', queueCapacity, `${queue.capacity}, since this queue has no setCapacity()`);
    checkOption('queueCapacity', queueCapacity, count(1));
    this.apply(changes, () => queue?.setCapacity?.(queueCapacity));
    this.defaultCapacity = queueCapacity;
  }

  /** Lets another pool use the queue. */
  releaseQueue(): void {
    if (this.queue !== undefined) queuesInUse.delete(this.queue);
  }

  /** `mayThrow` is called once the changes are known to be valid, and before any is made. */
  private apply(changes: Reconfiguration, mayThrow?: () => void): void {
    const {
      corePoolSize = this.corePoolSize,
      maximumPoolSize = this.maximumPoolSize,
      keepAliveMs = this.keepAliveMs,
      allowCoreThreadTimeOut = this.allowCoreThreadTimeOut,
      maxQueuedBytes = this.maxQueuedBytes,
      rejectionPolicy = this.rejectionPolicy,
    } = changes;
    if (corePoolSize > maximumPoolSize)
      throw outOfRange('corePoolSize', corePoolSize, `at most maximumPoolSize (${maximumPoolSize})`);
    if (allowCoreThreadTimeOut && keepAliveMs === 0)
      throw outOfRange('keepAliveMs', keepAliveMs, 'above 0 while allowCoreThreadTimeOut is true');
    mayThrow?.();
    Object.assign(this, { corePoolSize, maximumPoolSize, keepAliveMs, allowCoreThreadTimeOut });
    Object.assign(this, { maxQueuedBytes, rejectionPolicy });
  }
}
