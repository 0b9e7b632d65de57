import { isBooleanObject, isNumberObject, isStringObject } from 'node:util/types';
import { birthTextsOf, type ErrorRecord, errorToRecord } from './error-record.js';
import { Tag } from './format.js';
import { isPlain, Kind } from './kinds.js';
import type { Transferable } from './packed-value.js';
import { describe, Refusal } from './refusal.js';
import type { Resizable } from './resizable.js';
import { isDetached } from './transfer.js';
import { writeArrayBuffer } from './write-binary.js';
import type { Writer } from './writer.js';

/** Reads through the built-in prototypes, because structured cloning ignores what a subclass overrides. */
export function writeBuiltIn(writer: Writer, object: object, kind: Kind): void {
  switch (kind) {
    case Kind.Date:
      writer.taggedFloat(Tag.Date, Date.prototype.getTime.call(object));
      break;
    case Kind.Map: {
      const items: unknown[] = [];
      Map.prototype.forEach.call(object, (value, key) => items.push(key, value));
      writeCollection(writer, object, Tag.Map, items);
      break;
    }
    case Kind.Set:
      writeCollection(writer, object, Tag.Set, [...Set.prototype.values.call(object)]);
      break;
    case Kind.Error:
      writeError(writer, object as Error);
      break;
    case Kind.RegExp: {
      const { source, flags } = new RegExp(object as RegExp);
      writer.tag(Tag.RegExp);
      writer.string(source);
      writer.string(flags);
      break;
    }
    case Kind.Boxed:
      writer.tag(Tag.Boxed);
      writer.value(unbox(object));
      break;
    case Kind.ArrayBuffer:
      if (isDetached(object as ArrayBuffer)) writer.refuse('a detached ArrayBuffer');
      else writeArrayBuffer(writer, object as ArrayBuffer & Resizable);
      break;
    case Kind.SharedArrayBuffer:
      writer.attach(Tag.Attached, object);
      break;
    default:
      writeHost(writer, object);
  }
}

function unbox(object: object): unknown {
  if (isNumberObject(object)) return Number.prototype.valueOf.call(object);
  if (isStringObject(object)) return String.prototype.valueOf.call(object);
  if (isBooleanObject(object)) return Boolean.prototype.valueOf.call(object);
  return BigInt.prototype.valueOf.call(object);
}

function writeCollection(writer: Writer, collection: object, tag: Tag, items: unknown[]): void {
  writer.begin(collection);
  writer.tagged(tag, items.length);
  writer.contents(writeItems, items, tag);
}

function writeItems(writer: Writer, items: unknown[], tag: Tag): void {
  let index = 0;
  try {
    for (; index < items.length; index++) writer.value(items[index]);
  } catch (thrown) {
    throw Refusal.within(thrown, tag === Tag.Set ? `.values()[${index}]` : stepIntoMap(items, index));
  }
}

function stepIntoMap(items: unknown[], index: number): string {
  if (index % 2 === 0) return `.keys()[${index / 2}]`;
  const key = items[index - 1];
  if (typeof key === 'number') return `.get(${key})`;
  return typeof key === 'string' && key.length <= 60 ? `.get(${JSON.stringify(key)})` : `.values()[${index >> 1}]`;
}

function writeError(writer: Writer, error: Error): void {
  const record = errorToRecord(error);
  writer.begin(error);
  writer.tagged(Tag.Error, record.properties.length);
  writer.string(record.type);
  for (const list of [record.classes, record.hidden, record.inherited, birthTextsOf(record)]) {
    writer.number(list.length);
    for (const text of list) writer.string(text);
  }
  writer.contents(writeErrorProperties, record, undefined);
}

/** Structured cloning drops an error's properties, so one that cannot be copied is no reason to refuse the error. */
function writeErrorProperties(writer: Writer, record: ErrorRecord): void {
  const { lenient } = writer;
  writer.lenient = true;
  for (const [key, value] of record.properties) {
    writer.string(key);
    writer.value(value);
  }
  writer.lenient = lenient;
}

function writeHost(writer: Writer, object: object): void {
  if (writer.moving?.has(object)) {
    writer.attach(Tag.Attached, object);
    writer.move(object as Transferable, 0);
    return;
  }
  let clone: object;
  try {
    clone = structuredClone(object);
  } catch (thrown) {
    const code = (thrown as { code?: unknown } | undefined)?.code;
    const isUnlisted = /transfer/i.test(`${code} ${(thrown as Error | undefined)?.message}`);
    writer.refuse(describe(object), isUnlisted ? 'it must be listed in transfer' : undefined);
    return;
  }
  if (isPlain(clone)) {
    writer.ordinary(clone, Object.keys(clone));
    return;
  }
  writer.attach(Tag.Attached, clone);
}
