import { compile, literal, MAX_COMPILED_KEYS } from './compile.js';
import type { Input, Reader } from './input.js';

const MAX_CACHED_WORDS = 128 * 1024;
const MAX_CACHED_SHAPES = 4096;
type ReadFields = (reader: Reader) => object;

/** A list of keys as it was received. */
export class ReadShape {
  uses = 0;
  /** Reads a whole object. */
  read: ReadFields | undefined = undefined;
  /** Makes an object with these keys, to be filled afterwards. If `isWide`, it has no prototype yet, which is faster. */
  blank: (() => object) | undefined = undefined;

  constructor(
    readonly keys: readonly string[],
    readonly words: readonly number[],
  ) {}

  get isWide(): boolean {
    return this.keys.length > MAX_COMPILED_KEYS;
  }

  /** An object literal is allocated in one step, with its final hidden class. */
  compile(): void {
    // In a literal, only a computed `__proto__` key makes a property.
    const names = this.keys.map((key) => (key === '__proto__' ? `[${literal(key)}]` : literal(key)));
    const fields = (value: string) => names.map((name) => `${name}: ${value}`).join();
    this.blank = compile('', `return { ${this.isWide ? '__proto__: null,' : ''} ${fields('null')} };`);
    if (!this.isWide) this.read = compile('reader', `return { ${fields('reader.value()')} };`);
  }
}

const shapesByHash = new Map<number, ReadShape>();
let cachedWords = 0;

/** Reads what follows `Tag.NewShape`. The hash only finds a candidate; the keys themselves decide. */
export function readShape(input: Input): ReadShape {
  const count = input.int32();
  const hash = input.int32();
  const start = input.take(4 * count);
  const { view } = input;
  const cached = shapesByHash.get(hash);
  if (cached !== undefined && cached.words.length === count) {
    let index = 0;
    while (index < count && cached.words[index] === view.getInt32(start + 4 * index, true)) index++;
    if (index === count) return cached;
  }
  return parseShape(input, start, count, hash);
}

function parseShape(input: Input, start: number, count: number, hash: number): ReadShape {
  const words: number[] = [];
  for (let index = 0; index < count; index++) words.push(input.view.getInt32(start + 4 * index, true));
  const shape = new ReadShape(JSON.parse(input.bytes.toString('utf8', start, input.position)), words);
  cachedWords += count;
  if (cachedWords > MAX_CACHED_WORDS || shapesByHash.size >= MAX_CACHED_SHAPES) {
    shapesByHash.clear();
    cachedWords = count;
  }
  shapesByHash.set(hash, shape);
  return shape;
}
