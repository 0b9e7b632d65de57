import { inspect } from './inspect.js';
import type { Comparator } from './work-queue.js';

export interface PriorityQueueOptions<Item> {
  /** Default: `Infinity`. */
  capacity?: number | undefined;
  /** Negative when `a` runs before `b`. Default: the higher `priority` first, where a missing one counts as 0. */
  compare?: Comparator<Item> | undefined;
}

export function checkOptions<Item>(options: PriorityQueueOptions<Item>): void {
  if (typeof options !== 'object' || options === null) {
    throw new TypeError(`PriorityQueue: expected options such as { capacity, compare }, but got ${inspect(options)}.`);
  }
  const { capacity: _capacity, compare, ...rest } = options;
  const [unknown] = Object.keys(rest);
  if (unknown !== undefined) {
    throw new TypeError(`PriorityQueue: unknown option ${inspect(unknown)}. The options are capacity and compare.`);
  }
  if (compare !== undefined && typeof compare !== 'function') {
    throw new TypeError(`PriorityQueue: compare must be a function, but is ${inspect(compare)}.`);
  }
}

export function higherPriorityFirst(a: unknown, b: unknown): number {
  const first = priorityOf(a);
  const second = priorityOf(b);
  // Infinity minus Infinity is NaN.
  return first === second ? 0 : second - first;
}

function priorityOf(item: unknown): number {
  return (item as { priority?: number } | null)?.priority ?? 0;
}

/** A comparator that answers with a boolean or NaN would scramble the order without a sign. */
export function checkComparison(comparison: number): number {
  if (typeof comparison === 'number' && !Number.isNaN(comparison)) return comparison;
  throw new TypeError(`PriorityQueue: comparing two items must give a number, but gave ${inspect(comparison)}.`);
}
