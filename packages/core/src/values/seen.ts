import { MAX_VALUE_OBJECTS } from './limits.js';
import { Refusal } from './refusal.js';

/** Searching this many objects in a row is cheaper than hashing them. */
const LISTED_OBJECTS = 256;

export const UNSEEN = -1;

/** Numbers the objects of one value in order of appearance. */
export class Seen {
  declare private count: number;
  declare private first: object | undefined;
  declare private list: object[] | undefined;
  /** Takes over from `list`. Adding to a Set is also the test for membership, so an object is hashed only once. */
  declare private set: Set<object> | undefined;
  /** Takes over from `set` when an object comes again and its number is needed. */
  declare private numbers: Map<object, number> | undefined;

  constructor() {
    this.count = 0;
    this.first = undefined;
    this.list = undefined;
    this.set = undefined;
    this.numbers = undefined;
  }

  /** The number that `object` got before, or `UNSEEN` if it gets one now. */
  visit(object: object): number {
    if (this.count === 0) {
      this.first = object;
    } else if (this.count < LISTED_OBJECTS) {
      this.list ??= [this.first!];
      const number = this.list.indexOf(object);
      if (number !== UNSEEN) return number;
      this.list.push(object);
    } else {
      const number = this.visitHashed(object);
      if (number !== UNSEEN) return number;
    }
    this.count++;
    return UNSEEN;
  }

  private visitHashed(object: object): number {
    if (this.numbers === undefined) {
      this.set ??= new Set(this.list);
      if (this.count === MAX_VALUE_OBJECTS && !this.set.has(object)) throw tooManyObjects();
      if (this.set.add(object).size > this.count) return UNSEEN;
      this.numbers = new Map();
      for (const earlier of this.set) this.numbers.set(earlier, this.numbers.size);
      this.set = undefined;
    }
    const number = this.numbers.get(object);
    if (number !== undefined) return number;
    if (this.count === MAX_VALUE_OBJECTS) throw tooManyObjects();
    this.numbers.set(object, this.count);
    return UNSEEN;
  }
}

function tooManyObjects(): Refusal {
  return new Refusal('an object', `a value may hold at most ${MAX_VALUE_OBJECTS} objects`);
}
