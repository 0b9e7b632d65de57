import { ArrayQueue, type WorkQueue } from '@threadwright/queues';
import type { ExecutorOptions, Reconfiguration } from '../api/executor.js';
import type { RejectionPolicy } from '../api/policy.js';
import type { TaskInfo } from '../api/task.js';
import {
  checkBoolean,
  checkCount,
  checkDuration,
  checkKeys,
  checkMethods,
  invalidOption,
  outOfRange,
} from '../options.js';

const DEFAULT_QUEUE_CAPACITY = 1_048_576;

const CHANGEABLE = [
  'corePoolSize',
  'maximumPoolSize',
  'keepAliveMs',
  'allowCoreThreadTimeOut',
  'maxQueuedBytes',
  'rejectionPolicy',
] as const;
export const EXECUTOR_OPTIONS = [
  ...CHANGEABLE,
  'name',
  'queue',
  'growth',
  'interruptGraceMs',
  'onUncaughtError',
  'plugins',
];

export interface Settings {
  readonly corePoolSize: number;
  readonly maximumPoolSize: number;
  readonly keepAliveMs: number;
  readonly allowCoreThreadTimeOut: boolean;
  readonly maxQueuedBytes: number;
  /** Undefined is the abort policy. */
  readonly rejectionPolicy: RejectionPolicy | undefined;
  readonly growth: 'queue-first' | 'eager';
  readonly interruptGraceMs: number;
  /** The most that `maximumPoolSize` may be. */
  readonly sizeLimit: number;
}

/** What differs between kinds of executor, and between machines. */
export interface SizeRules {
  readonly defaultSize: number;
  readonly sizeLimit: number;
}

export function initialSettings(options: ExecutorOptions, { defaultSize, sizeLimit }: SizeRules): Settings {
  const { growth = 'queue-first', interruptGraceMs = 2000, maximumPoolSize } = options;
  if (growth !== 'queue-first' && growth !== 'eager') throw invalidOption('growth', growth, "'queue-first' or 'eager'");
  if (maximumPoolSize !== undefined) checkCount('maximumPoolSize', maximumPoolSize, 1, sizeLimit);
  const { corePoolSize = maximumPoolSize ?? Math.min(defaultSize, sizeLimit) } = options;
  const defaults: Settings = {
    corePoolSize,
    maximumPoolSize: Math.max(1, checkCount('corePoolSize', corePoolSize, 0, sizeLimit)),
    keepAliveMs: 60_000,
    allowCoreThreadTimeOut: false,
    maxQueuedBytes: 2 ** 30,
    rejectionPolicy: undefined,
    growth,
    interruptGraceMs: checkDuration('interruptGraceMs', interruptGraceMs),
    sizeLimit,
  };
  const settings = merge(defaults, options);
  if (
    settings.maximumPoolSize > defaults.maximumPoolSize &&
    options.queue === undefined &&
    options.growth === undefined
  ) {
    throw outOfRange(
      'maximumPoolSize',
      maximumPoolSize,
      `${defaults.maximumPoolSize} with corePoolSize ${corePoolSize} and the default queue, since threads above the core size start only when the queue is full (give a smaller queue, or growth: 'eager')`,
    );
  }
  return settings;
}

export function changedSettings(current: Settings, changes: Reconfiguration, queue: WorkQueue<TaskInfo>): Settings {
  checkKeys(changes, [...CHANGEABLE, 'queueCapacity']);
  const { queueCapacity } = changes;
  if (queueCapacity !== undefined && queueCapacity !== queue.capacity) {
    if (queue.setCapacity === undefined) {
      throw outOfRange('queueCapacity', queueCapacity, `${queue.capacity}, since this queue has no setCapacity()`);
    }
    checkCount('queueCapacity', queueCapacity, 1);
  }
  return merge(current, changes);
}

function merge(current: Settings, changes: Reconfiguration): Settings {
  const {
    corePoolSize = current.corePoolSize,
    maximumPoolSize = current.maximumPoolSize,
    keepAliveMs = current.keepAliveMs,
    allowCoreThreadTimeOut = current.allowCoreThreadTimeOut,
    maxQueuedBytes = current.maxQueuedBytes,
    rejectionPolicy = current.rejectionPolicy,
  } = changes;
  checkCount('corePoolSize', corePoolSize, 0, current.sizeLimit);
  checkCount('maximumPoolSize', maximumPoolSize, 1, current.sizeLimit);
  if (corePoolSize > maximumPoolSize) {
    throw outOfRange('corePoolSize', corePoolSize, `at most maximumPoolSize (${maximumPoolSize})`);
  }
  checkDuration('keepAliveMs', keepAliveMs);
  if (checkBoolean('allowCoreThreadTimeOut', allowCoreThreadTimeOut) && keepAliveMs === 0) {
    throw outOfRange('keepAliveMs', keepAliveMs, 'above 0 while allowCoreThreadTimeOut is true');
  }
  checkCount('maxQueuedBytes', maxQueuedBytes, 1);
  if (rejectionPolicy !== undefined)
    checkMethods('rejectionPolicy', rejectionPolicy, 'a RejectionPolicy', ['rejected']);
  const { growth, interruptGraceMs, sizeLimit } = current;
  return {
    corePoolSize,
    maximumPoolSize,
    keepAliveMs,
    allowCoreThreadTimeOut,
    maxQueuedBytes,
    rejectionPolicy,
    growth,
    interruptGraceMs,
    sizeLimit,
  };
}

const queuesInUse = new WeakSet<object>();

export function checkQueue(queue: WorkQueue<TaskInfo> = new ArrayQueue(DEFAULT_QUEUE_CAPACITY)): WorkQueue<TaskInfo> {
  checkMethods('queue', queue, 'a WorkQueue', ['offer', 'poll', 'remove']);
  checkCount('queue.capacity', queue.capacity, 0);
  if (queue.order !== undefined && queue.order !== 'fifo' && typeof queue.order !== 'function') {
    throw invalidOption('queue.order', queue.order, "'fifo', a comparator or undefined");
  }
  if (queue.size > 0 || queuesInUse.has(queue)) throw invalidOption('queue', queue, 'empty, and used by no other pool');
  return queue;
}

/** Two pools on one queue would run each other's tasks. */
export function reserveQueue(queue: WorkQueue<TaskInfo>): void {
  queuesInUse.add(queue);
}

export function releaseQueue(queue: WorkQueue<TaskInfo>): void {
  queuesInUse.delete(queue);
}
