import { fromEntries, NativeArray, NativeMap, parseJson, quote } from '../platform/built-ins.js';
import { compile, MAX_COMPILED_KEYS } from './compile.js';
import type { Input, Reader } from './input.js';

const MAX_CACHED_WORDS = 128 * 1024;
const MAX_CACHED_SHAPES = 4096;
type ReadFields = (reader: Reader) => object;

/** A list of keys as it was received. */
export class ReadShape {
  uses = 0;
  /** Reads a whole object. */
  read: ReadFields | undefined = undefined;

  constructor(
    readonly keys: readonly string[],
    readonly words: readonly number[],
  ) {}

  /** An object literal is allocated in one step, with its final hidden class. */
  compile(): void {
    // In a literal, only a computed `__proto__` key makes a property.
    const names = this.keys.map((key) => (key === '__proto__' ? '["__proto__"]' : quote(key)));
    if (names.length > MAX_COMPILED_KEYS) this.read = wideReader(this.keys);
    else this.read = compile('reader', `return { ${names.map((name) => `${name}: reader.value()`).join()} };`);
  }
}

/** Few, since the time to optimise a function grows faster than its length. */
const KEYS_PER_FILLER = 32;

/** A literal this wide would be a hash table, which is slow to fill and to send on. A copy keeps its hidden class. */
function wideReader(keys: readonly string[]): ReadFields | undefined {
  const copy = compile<(template: object) => object>('template', 'return { ...template };');
  if (copy === undefined) return undefined;
  const template = fromEntries(keys.map((key) => [key, null]));
  const stores = keys.map((key, index) => `object[${quote(key)}] = values[${index}];`);
  const fillers: ((object: object, values: unknown[]) => void)[] = [];
  for (let first = 0; first < keys.length; first += KEYS_PER_FILLER)
    fillers.push(compile('object, values', stores.slice(first, first + KEYS_PER_FILLER).join(''))!);
  return (reader) => {
    const values = new NativeArray<unknown>(keys.length);
    for (let index = 0; index < keys.length; index++) values[index] = reader.value();
    const object = copy(template);
    for (const fill of fillers) fill(object, values);
    return object;
  };
}

const shapesByHash = new NativeMap<number, ReadShape>();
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
  const shape = new ReadShape(parseJson(input.bytes.toString('utf8', start, input.position)), words);
  cachedWords += count;
  if (cachedWords > MAX_CACHED_WORDS || shapesByHash.size >= MAX_CACHED_SHAPES) {
    shapesByHash.clear();
    cachedWords = count;
  }
  shapesByHash.set(hash, shape);
  return shape;
}
