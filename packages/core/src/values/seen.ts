import { NativeMap } from '../platform/built-ins.js';
import { MAX_VALUE_OBJECTS } from './limits.js';
import { Refusal } from './refusal.js';

/** Searching this many objects in a row is cheaper than hashing them. */
const LISTED_OBJECTS = 256;

export const UNSEEN = -1;

/** Numbers the objects of one value in order of appearance, so that one that comes again is written as a reference. */
export class Seen {
  declare private list: object[] | undefined;
  /** Takes over when `list` is full. */
  declare private numbers: Map<object, number> | undefined;

  constructor() {
    this.list = undefined;
    this.numbers = undefined;
  }

  /** The number that `object` got before, or `UNSEEN` if it gets one now. */
  visit(object: object): number {
    const { list } = this;
    if (list === undefined) {
      this.list = [object];
      return UNSEEN;
    }
    if (list.length < LISTED_OBJECTS) {
      const number = list.indexOf(object);
      if (number === UNSEEN) list.push(object);
      return number;
    }
    this.numbers ??= numbersOf(list);
    const { numbers } = this;
    const number = numbers.get(object);
    if (number !== undefined) return number;
    if (numbers.size === MAX_VALUE_OBJECTS) {
      throw new Refusal('an object', `a value may hold at most ${MAX_VALUE_OBJECTS} objects`);
    }
    numbers.set(object, numbers.size);
    return UNSEEN;
  }
}

function numbersOf(list: object[]): Map<object, number> {
  const numbers = new NativeMap<object, number>();
  for (let number = 0; number < list.length; number++) numbers.set(list[number]!, number);
  return numbers;
}
