import { MAX_VALUE_OBJECTS } from './limits.js';
import { Refusal } from './refusal.js';

/** Searching this many objects in a row is cheaper than hashing them. */
const LISTED_OBJECTS = 48;

export const UNSEEN = -1;

/** Numbers the objects of one value in order of appearance. */
export class Seen {
  private readonly list: (object | undefined)[] = new Array(LISTED_OBJECTS).fill(undefined);
  private numbers: Map<object, number> | undefined = undefined;
  private count = 0;

  numberOf(object: object): number {
    if (this.numbers !== undefined) return this.numbers.get(object) ?? UNSEEN;
    const { list, count } = this;
    for (let index = 0; index < count; index++) if (list[index] === object) return index;
    return UNSEEN;
  }

  add(object: object): void {
    if (this.count < LISTED_OBJECTS) this.list[this.count++] = object;
    else this.addToMap(object);
  }

  clear(): void {
    for (let index = Math.min(this.count, LISTED_OBJECTS) - 1; index >= 0; index--) this.list[index] = undefined;
    this.numbers = undefined;
    this.count = 0;
  }

  private addToMap(object: object): void {
    if (this.count === MAX_VALUE_OBJECTS) {
      throw new Refusal('an object', `a value may hold at most ${MAX_VALUE_OBJECTS} objects`);
    }
    if (this.numbers === undefined) {
      this.numbers = new Map();
      for (let index = 0; index < LISTED_OBJECTS; index++) this.numbers.set(this.list[index]!, index);
    }
    this.numbers.set(object, this.count++);
  }
}
