import fc from 'fast-check';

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
  numbers: fc.oneof(
    fc.array(fc.integer(), { maxLength: 40, size: 'max' }),
    fc.array(number, { maxLength: 40, size: 'max' }),
  ),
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

/** Primitives, trees, and graphs with cycles, of every kind that `structuredClone` copies but errors. */
export const anyValue = fc.oneof(
  { weight: 1, arbitrary: primitive },
  { weight: 1, arbitrary: fc.jsonValue() },
  { weight: 1, arbitrary: fc.array(text, { maxLength: 100, size: 'max' }) },
  { weight: 6, arbitrary: fc.tuple(fc.array(node, { minLength: 1 }), fc.boolean()).map((recipe) => build(...recipe)) },
);
