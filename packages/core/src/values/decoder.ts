import { create, NativeArray, NativeMap, NativeSet, toBigInt } from '../platform/built-ins.js';
import { USES_BEFORE_COMPILING } from './compile.js';
import { blankError } from './error-record.js';
import { Tag } from './format.js';
import { Input, MAX_PREALLOCATED_LENGTH, type Reader } from './input.js';
import type { Memory } from './memory.js';
import {
  ABSENT,
  arrayWithRoomFor,
  fillElements,
  fillEntries,
  fillError,
  fillFields,
  fillHashTable,
  fillMap,
  fillSet,
} from './read-contents.js';
import { readLeaf, readWholeTypedArray } from './read-leaves.js';
import { type ReadShape, readShape } from './read-shapes.js';

/** An object with more keys that are no known shape is made as a hash table. */
const FEW_KEYS = 16;

type Fill<Container, Header> = (reader: Reader, container: Container, header: Header) => void;

/** Reads one value. */
export class Decoder extends Input implements Reader {
  declare private shapes: ReadShape[] | undefined;
  /** Every object so far, kept only for a graph. */
  declare private objects: unknown[] | undefined;
  declare private deferred: (() => void)[] | undefined;
  declare private defersNext: boolean;
  declare private readonly attachments: unknown[] | undefined;

  constructor(memory: Memory, start: number, attachments: unknown[] | undefined) {
    super(memory, start);
    this.attachments = attachments;
    this.shapes = undefined;
    this.objects = undefined;
    this.deferred = undefined;
    this.defersNext = false;
  }

  value(): unknown {
    const tag: Tag = this.byte();
    switch (tag) {
      case Tag.Int32:
        return this.int32();
      case Tag.Float64:
        return this.float64();
      case Tag.InBundle:
        return this.fromBundle();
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
      case Tag.ShortLatin1:
        return this.shortLatin1();
      case Tag.FirstInBundle:
        this.openBundle();
        return this.value();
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
      case Tag.KnownShape:
        return this.shaped(this.shapes![this.int32()]!);
      case Tag.Dictionary:
        return this.dictionary(this.int32());
      case Tag.Array: {
        const length = this.int32();
        return this.filled(new NativeArray(Math.min(length, MAX_PREALLOCATED_LENGTH)), fillElements, length);
      }
      case Tag.IrregularArray: {
        const count = this.int32();
        return this.filled(arrayWithRoomFor(count, this.value() as number), fillEntries, count);
      }
      case Tag.Map:
        return this.filled(new NativeMap(), fillMap, this.int32());
      case Tag.Set:
        return this.filled(new NativeSet(), fillSet, this.int32());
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
    if (this.objects === undefined) return (tag === Tag.View && readWholeTypedArray(this)) || readLeaf(this, tag);
    // A view is numbered before its buffer.
    const number = this.objects.push(undefined) - 1;
    this.objects[number] = readLeaf(this, tag);
    return this.objects[number];
  }

  private newShape(): ReadShape {
    const shape = readShape(this);
    if (this.shapes === undefined) this.shapes = [shape];
    else this.shapes.push(shape);
    return shape;
  }

  private shaped(shape: ReadShape): object {
    // `read` makes an object after its contents, which is too late for references to it.
    if (shape.read !== undefined && this.objects === undefined) return shape.read(this);
    if (++shape.uses === USES_BEFORE_COMPILING) shape.compile();
    return this.filled({}, fillFields, shape.keys);
  }

  private dictionary(count: number): object {
    if (count <= FEW_KEYS) return this.filled({}, fillEntries, count);
    return this.filled(create(null), fillHashTable, count);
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
  return hexadecimal[0] === '-' ? -toBigInt(`0x${hexadecimal.slice(1)}`) : toBigInt(`0x${hexadecimal}`);
}
