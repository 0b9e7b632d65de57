import { compile, literal, MAX_COMPILED_KEYS } from './compile.js';
import type { Writer } from './writer.js';

/** Objects with more or longer keys are most likely dictionaries, whose keys do not come again. */
const MAX_KEYS = 1024;
const MAX_KEY_LENGTH = 128;
/** The cache starts again past this weight. A node weighs 1, and takes about as much memory as 16 words of a shape. */
const MAX_WEIGHT = 32_768;
const WORDS_PER_NODE = 16;

type WriteFields = (writer: Writer, object: object) => void;

/** A list of keys that objects share, with the form in which it is sent. */
export class WrittenShape {
  /** The keys as JSON in UTF-8, padded with spaces. */
  readonly words: number[] = [];
  readonly hash: number;
  /** The message that last defined this shape, and its number there. */
  message = 0;
  index = 0;
  uses = 0;
  /** For a wide shape: the count of uses at which to look again at how V8 holds its objects. */
  nextProbe = 0;
  write: WriteFields | undefined = undefined;

  constructor(readonly keys: readonly string[]) {
    const text = Buffer.from(`${JSON.stringify(keys)}   `);
    let hash = 0;
    for (let offset = 0; offset + 4 <= text.length; offset += 4) {
      const word = text.readInt32LE(offset);
      this.words.push(word);
      hash = Math.imul(hash ^ word, 0x9e3779b1);
      hash ^= hash >>> 15;
    }
    this.hash = hash;
  }

  /** Gives each property a load of its own, which V8 can then specialise. */
  compile(): void {
    if (this.keys.length > MAX_COMPILED_KEYS) return;
    const fields = this.keys.map(literal).map((key) => `writer.field(object, key = ${key}, object[${key}]);`);
    const body = `let key; try { ${fields.join('')} } catch (thrown) { throw writer.locate(thrown, key); }`;
    this.write = compile('writer, object', body);
  }
}

/** A node of the tree of all key lists seen, one level a key. */
class KeyNode {
  /** The child taken last, which spares the look-up in `children`. */
  recent: KeyNode | undefined = undefined;
  children: Map<string, KeyNode> | undefined = undefined;
  shape: WrittenShape | undefined = undefined;

  constructor(readonly key: string) {}
}

let root = new KeyNode('');
let weight = 0;

/** The shape for `keys`, or undefined if they have not been seen often enough to be worth one. */
export function shapeOf(keys: readonly string[]): WrittenShape | undefined {
  if (keys.length > MAX_KEYS) return undefined;
  let node = root;
  for (let index = 0; index < keys.length; index++) {
    const key = keys[index]!;
    let child = node.recent;
    if (child === undefined || child.key !== key) {
      child = node.children?.get(key);
      if (child === undefined) {
        learn(node, keys, index);
        return undefined;
      }
      node.recent = child;
    }
    node = child;
  }
  if (node.shape === undefined) {
    node.shape = new WrittenShape(keys);
    addWeight(keys.length + node.shape.words.length / WORDS_PER_NODE);
  }
  return node.shape;
}

/** Adds a few keys at a time, so that objects whose keys never come again cost little. */
function learn(parent: KeyNode, keys: readonly string[], from: number): void {
  let node = parent;
  for (const key of keys.slice(from, 2 * from + 2)) {
    if (key.length > MAX_KEY_LENGTH) break;
    const child = new KeyNode(key);
    if (node.recent !== undefined) {
      node.children ??= new Map().set(node.recent.key, node.recent);
      node.children.set(key, child);
    }
    node.recent = child;
    node = child;
    addWeight(1);
  }
}

function addWeight(added: number): void {
  weight += added;
  if (weight <= MAX_WEIGHT) return;
  root = new KeyNode('');
  weight = 0;
}
