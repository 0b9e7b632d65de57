import {
  flagsOfRegExp,
  forEachInMap,
  forEachInSet,
  getPrototypeOf,
  isBooleanObject,
  isNumberObject,
  isStringObject,
  keysOf,
  matcher,
  quote,
  sourceOfRegExp,
  timeOf,
  unboxBigInt,
  unboxBoolean,
  unboxNumber,
  unboxString,
} from '../platform/built-ins.js';
import { bytesHeldBy, cloneByHost, type Transferable } from '../platform/host-objects.js';
import { constructorTextsOf, type ErrorRecord, errorToRecord } from './error-record.js';
import { Tag } from './format.js';
import { Kind } from './kinds.js';
import { describe, ONLY_IN_PROCESS, Refusal } from './refusal.js';
import { writeArrayBuffer } from './write-binary.js';
import type { Writer } from './writer.js';

const mentionsTransfer = matcher('transfer|TRANSFER');

/** Writes any object that is not ordinary, an array or a view. */
export function writeBuiltIn(writer: Writer, object: object, kind: Kind): void {
  switch (kind) {
    case Kind.Date:
      writer.taggedFloat(Tag.Date, timeOf(object));
      break;
    case Kind.Map:
      writeCollection(writer, object, Tag.Map);
      break;
    case Kind.Set:
      writeCollection(writer, object, Tag.Set);
      break;
    case Kind.Error:
      writeError(writer, object as Error);
      break;
    case Kind.RegExp:
      writer.tag(Tag.RegExp);
      writer.string(sourceOfRegExp(object));
      writer.string(flagsOfRegExp(object));
      break;
    case Kind.Boxed:
      writer.tag(Tag.Boxed);
      writer.value(unbox(object));
      break;
    case Kind.ArrayBuffer:
      writeArrayBuffer(writer, object as ArrayBuffer);
      break;
    case Kind.SharedArrayBuffer:
      writer.attach(Tag.Attached, object);
      break;
    default:
      writeHost(writer, object);
  }
}

function unbox(object: object): unknown {
  if (isNumberObject(object)) return unboxNumber(object);
  if (isStringObject(object)) return unboxString(object);
  if (isBooleanObject(object)) return unboxBoolean(object);
  return unboxBigInt(object);
}

function writeCollection(writer: Writer, collection: object, tag: Tag): void {
  const items: unknown[] = [];
  if (tag === Tag.Map) forEachInMap(collection, (value: unknown, key: unknown) => items.push(key, value));
  else forEachInSet(collection, (value: unknown) => items.push(value));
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
  return typeof key === 'string' && key.length <= 60 ? `.get(${quote(key)})` : `.values()[${index >> 1}]`;
}

function writeError(writer: Writer, error: Error): void {
  const record = errorToRecord(error);
  writer.begin(error);
  writer.tagged(Tag.Error, record.properties.length);
  writer.string(record.type);
  for (const list of [record.classes, record.hidden, record.inherited, constructorTextsOf(record)]) {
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
    writer.move(object as Transferable);
    return;
  }
  let clone: object;
  try {
    clone = cloneByHost(object);
  } catch (thrown) {
    const { code, message } = (thrown ?? {}) as { code?: unknown; message?: unknown };
    const isUnlisted = mentionsTransfer(`${code} ${message}`);
    const advice = writer.mayAttach ? 'it must be listed in transfer' : ONLY_IN_PROCESS;
    writer.refuse(describe(object), isUnlisted ? advice : undefined);
    return;
  }
  // A plain clone shows that the object hides nothing. The original is written, since the clone has lost its Buffers.
  if (getPrototypeOf(getPrototypeOf(clone)) === null) writer.ordinary(object, keysOf(object), false);
  else writer.attach(Tag.Attached, clone, bytesHeldBy(clone));
}
