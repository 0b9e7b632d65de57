import { checkOption, type MapOptions, type OptionRule, optionRules } from '@threadwright/core';

const OVERFLOW_RULES = ['error', 'drop-newest', 'drop-oldest'] as const;
const BUFFER_SIZE: OptionRule = [
  'a whole number from 0, or Infinity',
  (size) => size === Infinity || (Number.isInteger(size) && (size as number) >= 0),
];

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
  checkOption('The options', options, ['an object', (value) => typeof value === 'object' && value !== null]);
  const { ahead = 1024, bufferSize = 1_048_576, overflow = 'error', onDrop, ...rest } = options;
  checkOption('bufferSize', bufferSize, BUFFER_SIZE);
  checkOption('overflow', overflow, optionRules.oneOf(...OVERFLOW_RULES));
  checkOption('onDrop', onDrop, ['a function', (value) => value === undefined || typeof value === 'function']);
  return { bufferSize, overflow, onDrop, mapOptions: { ...rest, ahead } };
}
