import {
  bigIntToString,
  getPrototypeOf,
  hasOwn,
  isArray,
  isProxy,
  isView,
  keysOf,
  objectPrototype,
} from '../platform/built-ins.js';
import { MAX_COMPILED_KEYS, USES_BEFORE_COMPILING } from './compile.js';
import { Tag } from './format.js';
import { isMoveWrapper, Kind, kindOf, kindOfNameless } from './kinds.js';
import { MAX_VALUE_DEPTH } from './limits.js';
import type { Memory } from './memory.js';
import { Output } from './output.js';
import { describe, describeByName, Refusal, readLeniently } from './refusal.js';
import { Seen, UNSEEN } from './seen.js';
import { writeArray } from './write-arrays.js';
import { writeView } from './write-binary.js';
import { writeBuiltIn } from './write-built-ins.js';
import { writeEntries, writeFields, writeWideFields } from './write-fields.js';
import { shapeOf, type WrittenShape } from './write-shapes.js';
import type { Contents, Writer } from './writer.js';

/** Neither side recurses deeper than this, so the size of a thread's stack does not limit nesting. */
const MAX_RECURSION = 200;

let encoderCount = 0;

/** Walks one value, and so defines what its copy is. */
export class Encoder extends Output implements Writer {
  declare readonly moving: ReadonlySet<object> | undefined;
  declare lenient: boolean;
  declare private readonly seen: Seen;
  declare private readonly id: number;
  declare private shapeCount: number;
  declare private depth: number;
  /** The contents that are left until the stack has unwound. */
  declare private deferred: (() => void)[] | undefined;
  /** Whether the reader needs its slower way, which can resolve references. */
  declare private isGraph: boolean;

  constructor(memory: Memory, start: number, limit: number, moving: ReadonlySet<object> | undefined, lenient: boolean) {
    super(memory, start, limit);
    this.moving = moving;
    this.lenient = lenient;
    this.seen = new Seen();
    this.id = ++encoderCount;
    this.shapeCount = 0;
    this.depth = 0;
    this.deferred = undefined;
    this.isGraph = false;
  }

  root(value: unknown): void {
    if (typeof value !== 'object' || value === null) {
      this.value(value);
      return;
    }
    this.tag(Tag.Tree);
    this.object(value);
    if (this.deferred !== undefined) this.writeDeferred(this.deferred);
    if (this.isGraph) this.bytes[this.start] = Tag.Graph;
  }

  value(value: unknown): void {
    if (typeof value === 'number') this.number(value);
    else if (typeof value === 'string') this.string(value);
    else if (typeof value === 'object') {
      if (value === null) this.tag(Tag.Null);
      else this.object(value);
    } else if (typeof value === 'boolean') this.tag(value ? Tag.True : Tag.False);
    else if (value === undefined) this.tag(Tag.Undefined);
    else if (typeof value === 'bigint') this.bigint(value);
    else this.string(this.describeOrThrow(this.lenient ? describeByName(value) : describe(value)));
  }

  field(object: object, key: string | number): void {
    if (!hasOwn(object, key)) this.absent();
    else this.value(this.lenient ? readLeniently(object, key) : (object as Record<string, unknown>)[key]);
  }

  absent(): void {
    this.isGraph = true;
    this.tag(Tag.Absent);
  }

  locate(thrown: unknown, key: string): unknown {
    return Refusal.withinKey(thrown, key);
  }

  refuse(what: string, advice?: string): void {
    const description = this.describeOrThrow(what, advice);
    this.tag(Tag.Description);
    this.string(description);
  }

  begin(container: object): void {
    if (this.depth < MAX_RECURSION && this.deferred === undefined) return;
    if (this.depth >= MAX_VALUE_DEPTH) {
      throw new Refusal(describe(container), `a value may be nested at most ${MAX_VALUE_DEPTH} deep`);
    }
    this.deferred ??= [];
    this.isGraph = true;
    this.tag(Tag.Deferred);
  }

  contents<First, Second>(write: Contents<First, Second>, first: First, second: Second): void {
    if (this.deferred !== undefined) {
      this.deferred.push(this.postponed(write, first, second));
      return;
    }
    this.depth++;
    write(this, first, second);
    this.depth--;
  }

  ordinary(object: object, keys: string[], isPlain: boolean): void {
    this.begin(object);
    const shape = shapeOf(keys);
    if (shape === undefined) {
      this.tagged(Tag.Dictionary, keys.length);
      this.contents(writeEntries, object, keys);
      return;
    }
    if (shape.encoderId === this.id) this.tagged(Tag.KnownShape, shape.index);
    else this.defineShape(shape);
    if (shape.write !== undefined && this.deferred === undefined && !this.lenient) {
      this.depth++;
      shape.write(this, object, isPlain ? objectPrototype : undefined, hasOwn);
      this.depth--;
      return;
    }
    if (++shape.uses === USES_BEFORE_COMPILING) shape.compile();
    // The first wide objects that a thread receives are hash tables, and just one would make that loop slow for good.
    const isWide =
      keys.length > MAX_COMPILED_KEYS && shape.uses > 2 * USES_BEFORE_COMPILING && isPlain && !this.lenient;
    this.contents(isWide ? writeWideFields : writeFields, object, keys);
  }

  refersBack(object: object): boolean {
    const number = this.seen.visit(object);
    if (number === UNSEEN) return false;
    this.isGraph = true;
    this.tagged(Tag.Reference, number);
    return true;
  }

  private object(object: object): void {
    if (this.refersBack(object)) return;
    if (isView(object)) {
      writeView(this, object);
    } else if (isProxy(object)) {
      this.refuse('a Proxy');
    } else if (isArray(object)) {
      writeArray(this, object);
    } else {
      const prototype = getPrototypeOf(object);
      let kind = prototype === objectPrototype ? Kind.Ordinary : kindOf(object, prototype);
      if (this.moving?.has(object) && kind === Kind.Ordinary) kind = Kind.Host;
      if (kind === Kind.Ordinary) {
        const keys = keysOf(object);
        if (keys.length === 0 || keys[0] === '0') {
          if (isMoveWrapper(object)) {
            this.refuse("a wrapper from another pool's move()", 'use context.transfer, or the option transfer');
            return;
          }
          kind = kindOfNameless(object, prototype, keys.length);
        }
        if (kind === Kind.Ordinary) {
          this.ordinary(object, keys, prototype === objectPrototype);
          return;
        }
      }
      writeBuiltIn(this, object, kind);
    }
  }

  private describeOrThrow(what: string, advice?: string): string {
    if (!this.lenient) throw new Refusal(what, advice);
    return `[${what} that cannot be copied]`;
  }

  private bigint(value: bigint): void {
    this.tag(Tag.BigInt);
    // Hexadecimal converts in linear time.
    this.string(bigIntToString(value, 16));
  }

  private defineShape(shape: WrittenShape): void {
    shape.encoderId = this.id;
    shape.index = this.shapeCount++;
    const { words } = shape;
    this.tagged(Tag.NewShape, words.length);
    const offset = this.claim(4 + 4 * words.length);
    const { view } = this;
    view.setInt32(offset, shape.hash, true);
    for (let index = 0; index < words.length; index++) view.setInt32(offset + 4 + 4 * index, words[index]!, true);
  }

  private postponed<First, Second>(write: Contents<First, Second>, first: First, second: Second): () => void {
    const { depth, lenient } = this;
    return () => {
      this.depth = depth + 1;
      this.lenient = lenient;
      write(this, first, second);
    };
  }

  /** Last in, first out, so that a getter that nests without end meets the limit at once. */
  private writeDeferred(deferred: (() => void)[]): void {
    try {
      while (deferred.length > 0) deferred.pop()!();
    } catch (thrown) {
      throw Refusal.within(thrown, '…');
    }
  }
}
