import { deepStrictEqual } from 'node:assert';
import { createSecretKey } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { BlockList } from 'node:net';
import { crc32 } from 'node:zlib';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { BacklogStoreError, UnstorableInputError } from '../src/errors.js';
import { decodeFailure, decodeRecord, encodeFailure, encodeRecord } from '../src/format/record.js';
import { richValue } from './support/rich-value.mjs';

const roundTrip = (input) => decodeRecord('id', encodeRecord('task', { input })).input;

test.each([
  ['record-1', { input: richValue(), priority: 3, timeoutMs: 250 }],
  ['record-1-json', { input: { number: 7, lines: ['é', null, true, 2.5] }, priority: 3, timeoutMs: undefined }],
])('the sample %s is still readable', (name, payload) => {
  const record = Buffer.from(readFileSync(new URL(`./fixtures/${name}.base64`, import.meta.url), 'utf8'), 'base64');
  deepStrictEqual(decodeRecord('id', record), payload);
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
])('%s, which JSON can spoil, comes back from a small input', (_, part) => {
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

test('nesting is not limited by the stack', () => {
  let nested = [];
  for (let depth = 0; depth < 100_000; depth++) nested = [nested];
  let depth = 0;
  for (let copy = roundTrip(nested); copy.length > 0; copy = copy[0]) depth++;
  expect(depth).toBe(100_000);
});

test.each([
  ['a function', () => {}],
  ['a symbol', Symbol('s')],
  ['a Proxy', new Proxy({}, {})],
  ['shared memory', new Int32Array(new SharedArrayBuffer(4))],
  ['shared memory', Buffer.from(new SharedArrayBuffer(4))],
  ['an instance of Blob', new Blob(['x'])],
  ['an instance of URL', new URL('file:///x')],
  ['an instance of Promise', Promise.resolve()],
  ['an instance of WeakMap', new WeakMap()],
  ['an instance of MessagePort', new MessageChannel().port1],
  ['an instance of SecretKeyObject', createSecretKey(Buffer.alloc(16))],
  ['an instance of BlockList', new BlockList()],
])('%s is refused, with its path', (what, part) => {
  const encode = () => encodeRecord('task', { input: { list: [0, new Map([['key', part]])] } });
  expect(encode).toThrow(UnstorableInputError);
  expect(encode).toThrow(`input.list.1.<value> is ${what}`);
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
  record[4] = 2;
  record.writeUInt32LE(crc32(record.subarray(4)));
  expect(() => decodeRecord('id', record)).toThrow('its format is version 2');
});

test('a failure that cannot be stored whole keeps its message', () => {
  const failure = encodeFailure(new Error('upload failed', { cause: new Blob([]) }));
  expect(decodeFailure('id', failure).message).toBe('upload failed');
});
