import { NativeMap, quote } from '../platform/built-ins.js';
import { utf8Of } from '../platform/bytes.js';
import { compile, MAX_COMPILED_KEYS } from './compile.js';
import type { Writer } from './writer.js';

/** Objects with more or longer keys are most likely dictionaries, whose keys do not come again. */
const MAX_KEYS = 1024;
const MAX_KEY_LENGTH = 128;
/** The cache starts again past this weight. A node weighs 1, and takes about as much memory as 16 words of a shape. */
const MAX_WEIGHT = 32_768;
const WORDS_PER_NODE = 16;

/** `root` is `Object.prototype` if the object inherits from nothing else. */
type WriteFields = (writer: Writer, object: object, root: object | undefined, hasOwn: typeof Object.hasOwn) => void;

/** A list of keys that objects share, with the form in which it is sent. */
export class WrittenShape {
  /** The keys as JSON in UTF-8, padded with spaces. */
  readonly words: number[] = [];
  readonly hash: number;
  /** The encoder that last wrote these keys, and the number that it gave the shape. */
  encoderId = 0;
  index = 0;
  uses = 0;
  write: WriteFields | undefined = undefined;

  constructor(readonly keys: readonly string[]) {
    // Given the whole array, JSON.stringify would call a `toJSON` that a library has put on `Array.prototype`.
    let json = '';
    for (let index = 0; index < keys.length; index++) json += `${index > 0 ? ',' : ''}${quote(keys[index]!)}`;
    const text = utf8Of(`[${json}]   `);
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
    let body = '';
    for (let index = 0; index < this.keys.length; index++) {
      const key = quote(this.keys[index]!);
      // A getter may have deleted the property. Optimised code answers `in` for free, but must call `hasOwn`.
      const isOwn = `root === undefined || ${key} in root ? hasOwn(object, key) : ${key} in object`;
      body += `key = ${key}; if (${isOwn}) writer.value(object[${key}]); else writer.absent();`;
    }
    body = `let key; try { ${body} } catch (thrown) { throw writer.locate(thrown, key); }`;
    this.write = compile('writer, object, root, hasOwn', body);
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
  for (let index = from; index < keys.length && index < 2 * from + 2; index++) {
    const key = keys[index]!;
    if (key.length > MAX_KEY_LENGTH) break;
    const child = new KeyNode(key);
    if (node.recent !== undefined) {
      node.children ??= new NativeMap<string, KeyNode>().set(node.recent.key, node.recent);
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
