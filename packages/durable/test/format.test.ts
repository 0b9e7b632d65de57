import { deepStrictEqual } from 'node:assert';
import { createSecretKey } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { BlockList } from 'node:net';
import { crc32 } from 'node:zlib';
import { MAX_VALUE_DEPTH } from '@threadwright/core';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { BacklogStoreError, UnstorableInputError } from '../src/errors.js';
import { decodeFailure, decodeRecord, encodeFailure, encodeRecord } from '../src/format/record.js';
import { everyTag } from './fixtures/every-tag.mjs';
import { richValue } from './support/rich-value.mjs';

const roundTrip = (input) => decodeRecord('id', encodeRecord('task', { input })).input;

const sample = (name) =>
  Buffer.from(readFileSync(new URL(`./fixtures/${name}.base64`, import.meta.url), 'utf8'), 'base64');

function resealed(record) {
  record.writeUInt32LE(crc32(record.subarray(4)));
  return record;
}

test.each([
  ['record-1', { input: richValue(), priority: 3, timeoutMs: 250 }],
  ['record-1-json', { input: { number: 7, lines: ['é', null, true, 2.5] }, priority: 3, timeoutMs: undefined }],
  ['record-2', { input: richValue(), priority: 3, timeoutMs: 250 }],
  ['record-2-tags', { input: everyTag().arrives, priority: undefined, timeoutMs: undefined }],
  ['record-3', { input: richValue(), priority: 3, timeoutMs: 250, threadKey: 'é' }],
])('the sample %s is still readable', (name, payload) => {
  deepStrictEqual(decodeRecord('id', sample(name)), payload);
});

test("a record of version 1 with V8's version 16, as Node 27 writes it, is readable", () => {
  const record = sample('record-1');
  expect([...record.subarray(4, 7)]).toEqual([1, 0xff, 15]);
  record[6] = 16;
  deepStrictEqual(decodeRecord('id', resealed(record)).input, richValue());
  expect(record[6]).toBe(16);
});

test('a Float16Array is read, or is named by a Node that has none', () => {
  const record = encodeRecord('task', { input: new Uint16Array([0x3c00]) });
  // After the header come the tags of a tree and a view, and then the index of the view's class.
  expect(record[27]).toBe(8);
  record[27] = 11;
  const read = () => decodeRecord('id', resealed(record)).input;
  if ('Float16Array' in globalThis) expect(read()).toEqual(Float16Array.of(1));
  else expect(read).toThrow('a Float16Array cannot be read: this version of Node has none');
});

test.each([
  ['undefined', undefined],
  ['-0', -0],
  ['NaN', Number.NaN],
  ['a lone surrogate', '\ud800'],
  ['a hole', new Array(1)],
  ['an array with a field', Object.assign([1], { field: 2 })],
  ['a hole and a field', Object.assign(new Array(1), { field: 2 })],
  ['a field named __proto__', JSON.parse('{"__proto__":{"a":1}}')],
  ['a field named toJSON', { toJSON: 1 }],
])('%s comes back', (_, part) => {
  deepStrictEqual(roundTrip(part), part);
  deepStrictEqual(roundTrip({ part }), { part });
});

test('an infinite timeout comes back', () => {
  expect(decodeRecord('id', encodeRecord('task', { input: 1, timeoutMs: Infinity })).timeoutMs).toBe(Infinity);
});

test('what comes back equals structuredClone of what went in', () => {
  const values = fc.anything({
    withBigInt: true,
    withBoxedValues: true,
    withDate: true,
    withMap: true,
    withSet: true,
    withNullPrototype: true,
    withSparseArray: true,
    withTypedArray: true,
    withUnicodeString: true,
  });
  fc.assert(
    fc.property(values, (value) => {
      expect(roundTrip(value)).toStrictEqual(structuredClone(value));
    }),
    { seed: 1, numRuns: 500 },
  );
});

test('objects that were one stay one, also through errors and views', () => {
  const memory = new ArrayBuffer(8);
  const error = new AggregateError([new DOMException('gone', 'AbortError')], 'many');
  error.cause = error;
  const copy = roundTrip({
    ...richValue(),
    error,
    again: error,
    first: new Uint8Array(memory, 2),
    second: new Uint16Array(memory),
  });
  expect([...copy.map.keys()][0]).toBe(copy.shared);
  expect(copy.again).toBe(copy.error);
  expect(copy.error.cause).toBe(copy.error);
  expect(copy.error.errors[0]).toBeInstanceOf(DOMException);
  expect(copy.error.errors[0].name).toBe('AbortError');
  expect(copy.first.buffer).toBe(copy.second.buffer);
  expect(copy.first.byteOffset).toBe(2);
});

test('an instance of a class becomes a plain object, and a getter is read once', () => {
  class Order {
    total = 3;
  }
  let reads = 0;
  const input = {
    order: new Order(),
    empty: new (class {})(),
    get counted() {
      return ++reads;
    },
  };
  deepStrictEqual(roundTrip(input), { order: { total: 3 }, empty: {}, counted: 1 });
});

test('a small Buffer does not bring the rest of its pool to disk', () => {
  const [, small] = [Buffer.from('a secret'), Buffer.from('x')];
  expect(encodeRecord('task', { input: small }).includes('a secret')).toBe(false);
});

test('nesting works as deep as a thread can take, and is refused past that', () => {
  let nested = null;
  for (let depth = 0; depth < MAX_VALUE_DEPTH; depth++) nested = [nested];
  let depth = 0;
  for (let copy = roundTrip(nested); copy !== null; copy = copy[0]) depth++;
  expect(depth).toBe(MAX_VALUE_DEPTH);
  expect(() => encodeRecord('task', { input: [nested] })).toThrow(UnstorableInputError);
});

test('an input past 256 MiB is refused', () => {
  expect(() => encodeRecord('task', { input: new ArrayBuffer(2 ** 28) })).toThrow('at most 268435456 bytes');
});

test.each([
  ['a function', () => {}],
  ['a symbol', Symbol('s')],
  ['a Proxy', new Proxy({}, {})],
  ['a SharedArrayBuffer', new Int32Array(new SharedArrayBuffer(4))],
  ['a SharedArrayBuffer', Buffer.from(new SharedArrayBuffer(4))],
  ['a Blob', new Blob(['x'])],
  ['a Promise', Promise.resolve()],
  ['a WeakMap', new WeakMap()],
  ['a MessagePort', new MessageChannel().port1],
  ['a KeyObject', createSecretKey(Buffer.alloc(16))],
  ['a BlockList', new BlockList()],
])('%s is refused, with its path', (what, part) => {
  const encode = () => encodeRecord('task', { input: { list: [0, new Map([['key', part]])] } });
  expect(encode).toThrow(UnstorableInputError);
  expect(encode).toThrow(`${what} at .list[1].get("key") cannot be copied`);
});

test('a change to any byte, or a cut at any length, is found', () => {
  const record = encodeRecord('task', { input: { total: 12.5 } });
  for (let index = 0; index < record.length; index++) {
    const changed = Buffer.from(record);
    changed[index] ^= 1;
    expect(() => decodeRecord('id', changed)).toThrow('damaged');
    expect(() => decodeRecord('id', record.subarray(0, index))).toThrow(BacklogStoreError);
  }
});

test('a record from a later release names its version', () => {
  const record = encodeRecord('task', { input: 1 });
  record[4] = 4;
  expect(() => decodeRecord('id', resealed(record))).toThrow('its format is version 4');
});

test('a failure that cannot be stored whole keeps its message', () => {
  const failure = encodeFailure(new Error('upload failed', { cause: new Blob([]) }));
  expect(decodeFailure('id', failure).message).toBe('upload failed');
});
