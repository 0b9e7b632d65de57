import fc from 'fast-check';
import { expect, test } from 'vitest';
import { decode, encode, Memory, unpack } from '../../src/values';
import { fingerprint, throughMemory, throughParcel } from './support';

const settings = { seed: Number(process.env.SEED ?? 20270104), numRuns: Number(process.env.RUNS ?? 400) };

const codeUnits = (max, maxLength) =>
  fc.array(fc.integer({ min: 0, max }), { maxLength, size: 'max' }).map((units) => String.fromCharCode(...units));
const text = fc.oneof(
  fc.string(),
  codeUnits(0xff, 30),
  codeUnits(0xffff, 30),
  codeUnits(0xff, 300),
  codeUnits(0xffff, 300),
);
const key = fc.oneof(
  fc.constantFrom(
    'a',
    'b',
    'id',
    '__proto__',
    'constructor',
    'toString',
    '',
    '0',
    '7',
    '-1',
    '01',
    '1.5',
    '4294967295',
  ),
  fc.constantFrom('"', '\\', '\u2028', '\ud800', '"]);throw 1;//', '`'),
  text,
);
const number = fc.oneof(fc.integer(), fc.double(), fc.constantFrom(-0, 2 ** 31, -(2 ** 31), Number.NaN));
const primitive = fc.oneof(number, text, fc.boolean(), fc.bigInt(), fc.constantFrom(null, undefined));

class Point {
  #hidden = 1;
  get inherited() {
    return this.#hidden;
  }
}

const viewClasses = [Uint8Array, Uint8ClampedArray, Int16Array, Float32Array, Float64Array, BigInt64Array, DataView];

/** A recipe for one object. A child is a primitive or the index of any object, which makes cycles and sharing. */
const child = fc.oneof(
  primitive.map((value) => ({ value })),
  fc.nat().map((link) => ({ link })),
);
const node = fc.record({
  kind: fc.constantFrom(
    ...['object', 'object', 'bare', 'instance', 'getters', 'array', 'holey', 'numbers', 'map', 'set'],
    ...['date', 'regexp', 'boxed', 'buffer', 'resizable', 'view'],
  ),
  entries: fc.array(fc.tuple(key, child), { maxLength: 20 }),
  numbers: fc.oneof(fc.array(fc.integer(), { maxLength: 20 }), fc.array(number, { maxLength: 20, size: 'max' })),
  boxed: fc.oneof(number, fc.string(), fc.boolean(), fc.bigInt()),
  bytes: fc.uint8Array({ minLength: 16, maxLength: 40 }),
  choice: fc.nat(),
});

function create({ kind, numbers, boxed, bytes, choice }, buffers) {
  if (kind === 'buffer' || kind === 'resizable' || (kind === 'view' && buffers.length === 0)) {
    const buffer = new ArrayBuffer(bytes.length, kind === 'resizable' ? { maxByteLength: 40 } : undefined);
    new Uint8Array(buffer).set(bytes);
    buffers.push(buffer);
  }
  const makers = {
    bare: () => Object.create(null),
    instance: () => new Point(),
    array: () => [],
    holey: () => new Array(choice % 50),
    numbers: () => [...numbers],
    map: () => new Map(),
    set: () => new Set(),
    date: () => new Date(numbers[0]),
    regexp: () =>
      Object.assign(new RegExp(['', 'a/b\n', '\\p{L}+'][choice % 3], ['', 'gy', 'dimsu', 'v'][choice % 4]), {
        lastIndex: 2,
      }),
    boxed: () => Object(boxed),
    buffer: () => buffers.at(-1),
    resizable: () => buffers.at(-1),
    view: () => new viewClasses[choice % 7](buffers[choice % buffers.length], 8 * (choice % 2), choice % 3 ? 1 : 0),
  };
  return makers[kind]?.() ?? {};
}

function build(nodes, isTree) {
  const buffers = [];
  const objects = nodes.map((recipe) => create(recipe, buffers));
  let unused = 1;
  nodes.forEach(({ kind, entries, choice }, index) => {
    const object = objects[index];
    unused = Math.max(unused, index + 1);
    const resolve = ({ link, value }) =>
      link === undefined ? value : objects[isTree ? unused++ : link % objects.length];
    for (const [name, recipe] of entries) {
      const value = resolve(recipe);
      if (kind === 'array') object.push(value);
      else if (kind === 'map') object.set(choice % 2 ? name : resolve(recipe), value);
      else if (kind === 'set') object.add(value);
      else if (kind === 'getters')
        Object.defineProperty(object, name, { get: () => value, enumerable: true, configurable: true });
      else if (['object', 'bare', 'instance', 'holey', 'date'].includes(kind) && name !== 'length') {
        Object.defineProperty(object, name, { value, enumerable: true, configurable: true, writable: true });
      }
    }
  });
  return isTree ? objects[0] : objects;
}

const value = fc.oneof(
  { weight: 1, arbitrary: primitive },
  { weight: 1, arbitrary: fc.jsonValue() },
  { weight: 1, arbitrary: fc.array(text, { maxLength: 100, size: 'max' }) },
  { weight: 6, arbitrary: fc.tuple(fc.array(node, { minLength: 1 }), fc.boolean()).map((recipe) => build(...recipe)) },
);

test('a value arrives as structuredClone delivers it', () => {
  const property = fc.property(value, (sent) => {
    const expected = fingerprint(structuredClone(sent));
    expect(fingerprint(throughMemory(sent))).toEqual(expected);
    expect(fingerprint(throughParcel(sent))).toEqual(expected);
  });
  fc.assert(property, settings);
});

test('it still does once its shapes have generated code', () => {
  const property = fc.property(value, (sent) => {
    for (let round = 0; round < 80; round++) throughMemory(sent);
    expect(fingerprint(throughMemory(sent))).toEqual(fingerprint(structuredClone(sent)));
  });
  fc.assert(property, { ...settings, numRuns: settings.numRuns / 2 });
});

test('it still does below the depth where recursion stops, and behind many other objects', () => {
  const property = fc.property(value, fc.integer({ min: 190, max: 300 }), (inner, depth) => {
    let sent = [inner];
    for (let level = 0; level < depth; level++)
      sent = level % 2 ? [sent, 'a piece of text'] : { sent, after: new Set([level]) };
    sent = [sent, inner];
    expect(fingerprint(throughMemory(sent))).toEqual(fingerprint(structuredClone(sent)));
  });
  fc.assert(property, { ...settings, numRuns: settings.numRuns / 4 });
});

test('whatever the room, nothing is written outside it, and the bytes decode at any multiple of 8, twice', () => {
  const property = fc.property(value, fc.nat(1500), (sent, room) => {
    const target = new Memory(new SharedArrayBuffer(2048));
    target.bytes.fill(0xaa);
    const result = encode(sent, target, 16, 16 + room);
    const outside = [...target.bytes.subarray(0, 16), ...target.bytes.subarray(16 + room)];
    expect(new Set(outside)).toEqual(new Set([0xaa]));

    const expected = fingerprint(structuredClone(sent));
    const bytes = typeof result === 'number' ? target.bytes.subarray(16, result) : Buffer.from(result.bytes, 'latin1');
    const elsewhere = new Memory(new SharedArrayBuffer(8 * bytes.length + 40));
    elsewhere.bytes.set(bytes, 40);
    expect(fingerprint(decode(elsewhere, 40))).toEqual(expected);
    expect(fingerprint(decode(elsewhere, 40))).toEqual(expected);

    // Messages from a child process deliver bytes at any offset of a larger buffer.
    const misaligned = new Uint8Array(bytes.length + 3).subarray(3);
    misaligned.set(bytes);
    expect(fingerprint(unpack({ bytes: misaligned }))).toEqual(expected);
  });
  fc.assert(property, settings);
});
