import { type Counter, type Histogram, type Meter, type ObservableUpDownCounter, ValueType } from '@opentelemetry/api';

const PREFIX = 'threadwright.executor.';

/** In seconds. The SDK's default buckets suit milliseconds, and would put nearly every task in one. */
const BUCKETS = [
  0.00001, 0.00005, 0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30,
  60,
];

export interface Instruments {
  readonly levels: Readonly<
    Record<
      'threadCount' | 'threadCore' | 'threadLimit' | 'queueSize' | 'queueCapacity' | 'taskActive' | 'paused',
      ObservableUpDownCounter
    >
  >;
  readonly completed: Counter;
  readonly rejected: Counter;
  readonly exited: Counter;
  readonly duration: Histogram;
  readonly wait: Histogram;
}

export function createInstruments(meter: Meter): Instruments {
  const level = (name: string, unit: string, description: string): ObservableUpDownCounter =>
    meter.createObservableUpDownCounter(PREFIX + name, { unit, description, valueType: ValueType.INT });
  const counter = (name: string, unit: string, description: string): Counter =>
    meter.createCounter(PREFIX + name, { unit, description, valueType: ValueType.INT });
  const seconds = (name: string, description: string): Histogram =>
    meter.createHistogram(PREFIX + name, { unit: 's', description, advice: { explicitBucketBoundaries: BUCKETS } });
  return {
    levels: {
      threadCount: level('thread.count', '{thread}', 'Threads in the pool, by state.'),
      threadCore: level('thread.core', '{thread}', 'The core size of the pool.'),
      threadLimit: level('thread.limit', '{thread}', 'The maximum size of the pool, if it has one.'),
      queueSize: level('queue.size', '{task}', 'Tasks in the queue.'),
      queueCapacity: level('queue.capacity', '{task}', 'The capacity of the queue, if it has one.'),
      taskActive: level('task.active', '{task}', 'Tasks that run or are about to. A thread may have several.'),
      paused: level('paused', '{executor}', 'Pools that are paused.'),
    },
    completed: counter('task.completed', '{task}', 'Tasks that ran on the pool and have stopped, however they ended.'),
    rejected: counter('task.rejected', '{task}', 'Submissions that went to the rejection policy.'),
    exited: counter('thread.exited', '{thread}', 'Threads that have exited, by reason.'),
    duration: seconds('task.duration', 'How long tasks ran.'),
    wait: seconds('task.wait.duration', 'How long tasks waited, from submission to start.'),
  };
}
