import { USES_BEFORE_COMPILING } from './compile.js';
import { blankError, restoreProperties } from './error-record.js';
import { Tag } from './format.js';
import { Input } from './input.js';
import type { Memory } from './memory.js';
import { readLeaf } from './read-leaves.js';
import { type ReadShape, readShape } from './read-shapes.js';

const ABSENT = Symbol('absent');
const MAX_ARRAY_LENGTH = 2 ** 32 - 1;

type Fill<Container, Header> = (decoder: Decoder, container: Container, header: Header) => void;

/** Reads one value. */
export class Decoder extends Input {
  private firstShape: ReadShape | undefined = undefined;
  private laterShapes: ReadShape[] | undefined = undefined;
  /** Every object so far, kept only for a graph. */
  private objects: unknown[] | undefined = undefined;
  private deferred: (() => void)[] | undefined = undefined;
  private defersNext = false;

  constructor(
    memory: Memory,
    start: number,
    private readonly attachments: unknown[] | undefined,
  ) {
    super(memory, start);
  }

  value(): unknown {
    const tag: Tag = this.byte();
    switch (tag) {
      case Tag.Int32:
        return this.int32();
      case Tag.Float64:
        return this.float64();
      case Tag.ShortLatin1:
        return this.shortLatin1();
      default:
        return this.other(tag);
    }
  }

  attachment(): unknown {
    return this.attachments![this.int32()];
  }

  private other(tag: Tag): unknown {
    switch (tag) {
      case Tag.Undefined:
        return undefined;
      case Tag.Null:
        return null;
      case Tag.False:
        return false;
      case Tag.True:
        return true;
      case Tag.Latin1:
        return this.latin1();
      case Tag.Utf16:
        return this.utf16();
      case Tag.BigInt:
        return parseBigInt(this.value() as string);
      case Tag.AttachedString:
        return this.attachment();
      case Tag.Absent:
        return ABSENT;
      case Tag.NewShape:
        return this.shaped(this.newShape());
      case Tag.KnownShape: {
        const index = this.int32();
        return this.shaped(index === 0 ? this.firstShape! : this.laterShapes![index - 1]!);
      }
      case Tag.Dictionary:
        return this.filled({}, fillEntries, this.int32());
      case Tag.Array:
        return this.filled(new Array(this.int32()), fillElements, undefined);
      case Tag.IrregularArray: {
        const count = this.int32();
        return this.filled(arrayWithRoomFor(count, this.value() as number), fillEntries, count);
      }
      case Tag.Map:
        return this.filled(new Map(), fillMap, this.int32());
      case Tag.Set:
        return this.filled(new Set(), fillSet, this.int32());
      case Tag.Error:
        return this.error();
      case Tag.Reference:
        return this.objects![this.int32()];
      case Tag.Deferred:
        this.defersNext = true;
        return this.value();
      case Tag.Tree:
        return this.value();
      case Tag.Graph:
        return this.graph();
      default:
        return this.leaf(tag);
    }
  }

  private graph(): unknown {
    this.objects = [];
    this.deferred = [];
    const root = this.value();
    while (this.deferred.length > 0) this.deferred.pop()!();
    return root;
  }

  private leaf(tag: Tag): unknown {
    if (this.objects === undefined) return readLeaf(this, tag);
    // A view is numbered before its buffer.
    const number = this.objects.push(undefined) - 1;
    this.objects[number] = readLeaf(this, tag);
    return this.objects[number];
  }

  private newShape(): ReadShape {
    const shape = readShape(this);
    if (this.firstShape === undefined) this.firstShape = shape;
    else if (this.laterShapes === undefined) this.laterShapes = [shape];
    else this.laterShapes.push(shape);
    return shape;
  }

  private shaped(shape: ReadShape): object {
    // Generated code makes an object after its contents, which is too late for references to it.
    if (shape.read !== undefined && this.objects === undefined) return shape.read(this);
    if (++shape.uses === USES_BEFORE_COMPILING) shape.compile();
    return this.filled({}, fillFields, shape.keys);
  }

  private error(): Error {
    const count = this.int32();
    const type = this.value() as string;
    const classes = this.strings();
    const header = { count, hidden: this.strings(), inherited: this.strings() };
    return this.filled(blankError(type, classes, this.strings()), fillError, header);
  }

  private strings(): string[] {
    const strings: string[] = [];
    for (let count = this.value() as number; count > 0; count--) strings.push(this.value() as string);
    return strings;
  }

  private filled<Container, Header>(container: Container, fill: Fill<Container, Header>, header: Header): Container {
    this.objects?.push(container);
    if (this.defersNext) {
      this.defersNext = false;
      this.deferred!.push((fill as Fill<unknown, unknown>).bind(undefined, this, container, header));
    } else {
      fill(this, container, header);
    }
    return container;
  }
}

function parseBigInt(hexadecimal: string): bigint {
  return hexadecimal[0] === '-' ? -BigInt(`0x${hexadecimal.slice(1)}`) : BigInt(`0x${hexadecimal}`);
}

/** An empty array of this length whose memory depends on `count`, not on the length. */
function arrayWithRoomFor(count: number, length: number): unknown[] {
  if (length <= 16 * count + 64) return new Array(length);
  // V8 allocates every slot of `new Array(length)` up to many millions. The greatest length makes it a dictionary.
  const array = new Array(MAX_ARRAY_LENGTH);
  array.length = length;
  return array;
}

function define(object: object, key: string, value: unknown): void {
  if (value === ABSENT) return;
  // Assigning to an inherited key would run a setter, such as `__proto__`, or fail if the prototype is frozen.
  if (key in object)
    Object.defineProperty(object, key, { value, writable: true, enumerable: true, configurable: true });
  else (object as Record<string, unknown>)[key] = value;
}

function fillFields(decoder: Decoder, object: object, keys: readonly string[]): void {
  for (const key of keys) define(object, key, decoder.value());
}

function fillEntries(decoder: Decoder, object: object, count: number): void {
  for (let index = 0; index < count; index++) define(object, decoder.value() as string, decoder.value());
}

function fillElements(decoder: Decoder, array: unknown[]): void {
  for (let index = 0; index < array.length; index++) array[index] = decoder.value();
}

function fillMap(decoder: Decoder, map: Map<unknown, unknown>, count: number): void {
  for (let index = 0; index < count; index += 2) map.set(decoder.value(), decoder.value());
}

function fillSet(decoder: Decoder, set: Set<unknown>, count: number): void {
  for (let index = 0; index < count; index++) set.add(decoder.value());
}

function fillError(
  decoder: Decoder,
  error: Error,
  header: { count: number; hidden: string[]; inherited: string[] },
): void {
  const properties: [string, unknown][] = [];
  for (let index = 0; index < header.count; index++) properties.push([decoder.value() as string, decoder.value()]);
  restoreProperties(error, { properties, hidden: header.hidden, inherited: header.inherited });
}
