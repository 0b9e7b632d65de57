import type { MapOptions } from '@threadwright/core';
import { invalid } from './checks.js';

const OVERFLOW_RULES = ['error', 'drop-newest', 'drop-oldest'] as const;

export type OverflowRule = (typeof OVERFLOW_RULES)[number];

export interface MapOnPoolOptions<Input> extends MapOptions<Input> {
  /** How many values may wait, besides the `ahead` that are in the pool. Default 1,048,576, allocated as it fills. */
  bufferSize?: number | undefined;
  /** What happens when a value finds the buffer full. Default `'error'`. */
  overflow?: OverflowRule | undefined;
  /** Gets each value that `overflow` drops. */
  onDrop?: ((input: Input) => void) | undefined;
}

export interface MapSettings<Input> {
  readonly bufferSize: number;
  readonly overflow: OverflowRule;
  readonly onDrop: ((input: Input) => void) | undefined;
  /** What is left for `pool.map`, which checks it. */
  readonly mapOptions: MapOptions<Input> & { ahead: number };
}

export function toSettings<Input>(options: MapOnPoolOptions<Input> = {}): MapSettings<Input> {
  if (typeof options !== 'object' || options === null) throw invalid('The options', options, 'an object');
  const { ahead = 1024, bufferSize = 1_048_576, overflow = 'error', onDrop, ...rest } = options;
  if (bufferSize !== Infinity && !(Number.isInteger(bufferSize) && bufferSize >= 0)) {
    throw invalid('bufferSize', bufferSize, 'a whole number from 0, or Infinity');
  }
  if (!OVERFLOW_RULES.includes(overflow)) throw invalid('overflow', overflow, `one of ${OVERFLOW_RULES.join(', ')}`);
  if (onDrop !== undefined && typeof onDrop !== 'function') throw invalid('onDrop', onDrop, 'a function');
  return { bufferSize, overflow, onDrop, mapOptions: { ...rest, ahead } };
}
