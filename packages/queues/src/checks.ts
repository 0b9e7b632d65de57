import { inspect } from './inspect.js';

export function checkCapacity(queueName: string, capacity: number): number {
  if (capacity === Infinity || (Number.isInteger(capacity) && capacity >= 1)) return capacity;
  const hint = capacity === 0 ? ' For a queue that holds nothing, use SynchronousQueue.' : '';
  const Failure = typeof capacity === 'number' ? RangeError : TypeError;
  throw new Failure(
    `${queueName}: capacity must be a whole number of at least 1, or Infinity, but is ${inspect(capacity)}.${hint}`,
  );
}

export function checkItem(item: unknown): void {
  if (item === undefined) throw new TypeError('A queue cannot hold undefined, which poll() uses to mean "empty".');
}
