import { createSecretKey, webcrypto } from 'node:crypto';
import { createHistogram } from 'node:perf_hooks';
import { isDeepStrictEqual } from 'node:util';
import { runInNewContext } from 'node:vm';
import { describe, expect, test } from 'vitest';
import {
  decode,
  deserializeValue,
  encode,
  MAX_VALUE_BYTES,
  MAX_VALUE_DEPTH,
  Memory,
  pack,
  serializeValue,
  unpack,
} from '../../src/values';
import { fingerprint, send, throughMemory, throughMessage, thrownBy } from './support';

const range = (length, item) => Array.from({ length }, (_, index) => item(index));
const MiB = 1 << 20;

describe('as structuredClone', () => {
  test.each(
    Object.entries({
      'a getter that deletes a later property': () => ({
        get first() {
          delete this.second;
          return 1;
        },
        second: 2,
        third: undefined,
      }),
      'a deleted property that is also inherited': () =>
        ['role', 'toString'].flatMap((key) =>
          [0, 200].flatMap((width) =>
            [Object.prototype, { role: 'admin' }].map((prototype) => {
              const object = Object.fromEntries([['first', 0], ...range(width, (at) => [`key${at}`, at]), [key, 2]]);
              Object.defineProperty(object, 'first', { get: () => delete object[key] });
              return Object.setPrototypeOf(object, prototype);
            }),
          ),
        ),
      'a getter that changes, deletes or cuts off later elements': () =>
        [0, 30].flatMap((lead) =>
          [(list) => list.fill('new', -1), (list) => delete list[lead + 1], (list) => list.pop()].map((change) => {
            const list = [...range(lead, (index) => index), {}, 'old'];
            Object.defineProperty(list[lead], 'changes', { enumerable: true, get: () => Boolean(change(list)) });
            return list;
          }),
        ),
      'long arrays with holes, properties and getters': () => {
        let reads = 0;
        const counted = { enumerable: true, get: () => ++reads };
        return [
          Object.assign(range(30, String), { extra: 1 }),
          Object.assign(range(30, Number), { 40: 1 }),
          Object.defineProperty(range(30, Number), 5, counted),
          Object.defineProperty([...range(30, Number), {}], 5, counted),
          Object.defineProperty(range(30, Number), 'extra', counted),
        ];
      },
      'a hidden element and an extra property': () =>
        Object.defineProperty(Object.assign([1, 2], { extra: 3 }), 0, { enumerable: false }),
      'binary data and patterns whose subclasses misreport them': () => {
        const lying = (Class, lies) => {
          class Liar extends Class {}
          for (const [key, value] of Object.entries(lies)) Object.defineProperty(Liar.prototype, key, { value });
          return Liar;
        };
        const lies = { byteLength: 1, byteOffset: 1, length: 1, buffer: new ArrayBuffer(9), resizable: true };
        return [
          new (lying(Uint16Array, lies))([1, 2, 3]),
          new (lying(DataView, lies))(new ArrayBuffer(4), 2),
          new (lying(ArrayBuffer, lies))(4),
          new (lying(RegExp, { source: 'b', flags: 'y', global: false }))('a', 'gi'),
        ];
      },
      'subclasses that override how they are read': () => [
        new (class extends Map {
          forEach() {}
          *[Symbol.iterator]() {}
        })([[1, 2]]),
        new (class extends Date {
          getTime = () => 0;
        })(5),
        new (class extends Array {})(3),
        new (class extends Float32Array {})(2),
      ],
      'impostors and disguises': () => [
        Object.create(Map.prototype),
        new Map([[1, 2]]),
        Object.assign(Object.create(Date.prototype), { own: 1 }),
        Object.setPrototypeOf(new Set([1]), Object.prototype),
        Object.setPrototypeOf(new Date(1), null),
        { [Symbol.toStringTag]: 'Map' },
      ],
      'values from another realm': () =>
        runInNewContext(
          '({ list: [1, {}], map: new Map([[1, new Date(2)]]), bytes: new Uint8Array(2), pattern: /x/g })',
        ),
      'symbol keys and hidden properties': () =>
        Object.defineProperty({ [Symbol()]: () => {} }, 'hidden', { value: 1 }),
      'as many extra properties as holes': () => Object.assign(new Array(2), { 0: 'a', extra: 'b' }),
      'the longest array': () => Object.assign([], { 4294967294: 'last', 4294967295: 'no index' }),
      'big integers around 64 bits': () => [0n, -1n, 2n ** 63n - 1n, 2n ** 63n, -(2n ** 63n), -(2n ** 63n) - 1n],
      'small views, of all or part of a buffer': () => [
        ...[0, 1, 8, 9].map((length) => new Float64Array(length).fill(-0)),
        new Uint8Array([1, 2, 3, 4]).subarray(1),
        new Uint16Array([1, 2, 3, 4]).subarray(0, 3),
        new Int32Array(new ArrayBuffer(8, { maxByteLength: 16 }), 0, 2),
        new DataView(new ArrayBuffer(3)),
      ],
      'wide objects': () =>
        [17, 127, 128, 1024, 1025].map((width) =>
          Object.fromEntries([['__proto__', { own: true }], ...range(width - 1, (index) => [`key${index}`, index])]),
        ),
      'wide objects that are hash tables, inherit keys, or lose one to a getter': () => {
        const wide = () => Object.fromEntries(range(200, (index) => [`key${index}`, [index, 'text', 0.5][index % 3]]));
        const deleting = { get: () => delete shrinking.key150 };
        const shrinking = Object.defineProperty(wide(), 'key100', deleting);
        return [wide(), Object.setPrototypeOf(wide(), { inherited: 1 }), shrinking, JSON.parse(JSON.stringify(wide()))];
      },
      'wide objects inside each other': () => {
        const wide = (value) => Object.fromEntries(range(130, (index) => [index % 2 ? `key${index}` : index, value]));
        return { ...wide(1), key65: wide('inner') };
      },
      'wide objects in a cycle': () => {
        const wide = Object.fromEntries([['__proto__', 1], ...range(200, (index) => [`key${index}`, index])]);
        return Object.assign(wide, { wide });
      },
      'a repeat after many objects': () => {
        const objects = range(600, (index) => ({ index }));
        return [objects, objects[0], objects[599], {}, objects[300]];
      },
    }),
  )('%s', (_name, make) => {
    const expected = fingerprint(structuredClone(make()));
    for (let round = 0; round < 150; round++) expect(fingerprint(throughMemory(make())).join()).toBe(expected.join());
  });

  test('a refusal inside a wide object gives its key', () => {
    const wide = Object.fromEntries(range(300, (index) => [`key${index}`, index === 200 ? () => {} : index]));
    for (let round = 0; round < 150; round++) expect(() => pack(wide)).toThrow('a function at .key200');
  });

  test('more shapes than the caches hold', () => {
    const sent = range(20_000, (index) => range(3, () => ({ [`first${index}`]: index, shared: true }))).flat();
    expect(JSON.stringify(throughMessage(sent))).toBe(JSON.stringify(sent));
  });

  test('a view follows the length of its resizable buffer only if the original does', () => {
    for (const [byteLength, maxByteLength] of [
      [16, 32],
      [16, 16],
      [18, 18],
      [18, 32],
    ]) {
      const buffer = new ArrayBuffer(16, { maxByteLength });
      const sent = [new Int32Array(buffer), new Int32Array(buffer, 0, 4), new DataView(buffer, 4)];
      buffer.resize(byteLength);
      new Uint8Array(buffer).fill(7);
      const before = fingerprint(sent);
      const received = throughMemory(sent);
      expect(fingerprint(sent)).toEqual(before);
      expect(fingerprint(received)).toEqual(before);
      received[0].buffer.resize(8);
      expect(received.map((view) => view.byteLength)).toEqual([8, 0, 4]);
    }
  });
});

describe('getters', () => {
  test('run once and in order, also when the value outgrows its room', () => {
    const calls = [];
    const counted = (target, key, value) =>
      Object.defineProperty(target, key, { enumerable: true, get: () => calls.push(key) && value });
    const list = counted(counted([], '0', 'x'.repeat(100)), 'extra', 1);
    const received = throughMemory(counted(counted({}, 'list', list), 'last', 2), 32);
    expect(calls).toEqual(['list', '0', 'extra', 'last']);
    expect([received.list[0].length, received.list.extra, received.last]).toEqual([100, 1, 2]);
  });

  test('may encode another value of the same shape', () => {
    const inner = { first: 'inner text', second: { first: 'more inner text', second: 'yet more' } };
    const outer = {
      first: { first: 'outer text', second: 'more outer text' },
      get second() {
        return throughMessage(inner);
      },
    };
    for (let round = 0; round < 80; round++) expect(throughMessage([outer, inner])).toEqual([outer, inner]);
  });

  test('throw through as themselves', () => {
    const failure = new RangeError('mine');
    const sent = Object.defineProperty({}, 'bad', {
      enumerable: true,
      get() {
        throw failure;
      },
    });
    for (let round = 0; round < 80; round++) expect(thrownBy(() => pack([{ sent }]))).toBe(failure);
  });
});

describe('binary data', () => {
  test.each([0, 5, 5000, MiB])('a Buffer of %i bytes arrives as a Buffer with only its own bytes', (length) => {
    const sent = Buffer.alloc(length + 20, 'abcdefg').subarray(3, 3 + length);
    const [first, second] = throughMemory([sent, sent]);
    expect(Buffer.isBuffer(first) && first.equals(sent)).toBe(true);
    expect(first.buffer.byteLength).toBe(length);
    expect(second).toBe(first);
  });

  test('a large buffer is copied once, and the packed value is a snapshot of it', () => {
    const bytes = new Uint8Array(256 * MiB);
    bytes[bytes.length - 1] = 9;
    const packed = pack({ bytes, tail: bytes.subarray(-1) });
    bytes[bytes.length - 1] = 0;
    expect(packed.transfer.length).toBe(1);
    expect(packed.size).toBe(bytes.length + packed.bytes.length);
    expect(packed.bytes).toBeTypeOf('string');
    const received = send(packed);
    expect(received.tail[0]).toBe(9);
    expect(received.tail.buffer === received.bytes.buffer).toBe(true);
  });

  test('many medium buffers and large strings arrive whole', () => {
    const sent = [range(60, (index) => Buffer.alloc(40_000, index)), 'é'.repeat(MiB), '漢\ud800'.repeat(MiB)];
    const packed = pack(sent);
    expect(packed.size).toBeGreaterThan(60 * 40_000 + 5 * MiB);
    const [buffers, ...texts] = send(packed);
    expect(Buffer.concat(buffers).equals(Buffer.concat(sent[0]))).toBe(true);
    expect(texts[0] === sent[1] && texts[1] === sent[2]).toBe(true);
  });

  test('shared memory stays shared, through every kind of view', () => {
    const shared = new SharedArrayBuffer(16);
    const growable = new SharedArrayBuffer(4, { maxByteLength: 8 });
    const received = throughMemory([
      shared,
      new Int32Array(shared, 4, 1),
      Buffer.from(shared, 4, 2),
      new Uint8Array(growable),
    ]);
    new Uint8Array(shared)[4] = 42;
    growable.grow(8);
    expect([new Uint8Array(received[0])[4], received[1][0], received[2][0], received[3].length]).toEqual([
      42, 42, 42, 8,
    ]);
    expect(Buffer.isBuffer(received[2])).toBe(true);
    expect(received[1].buffer).toBe(received[0]);
  });

  test('a decoded value does not alias the memory', () => {
    const memory = new Memory(new ArrayBuffer(1024));
    encode([Buffer.from('abc'), new Uint16Array([1, 2]), 'x'.repeat(100)], memory, 0, 1024);
    const received = decode(memory, 0);
    memory.bytes.fill(0);
    expect(received).toEqual([Buffer.from('abc'), new Uint16Array([1, 2]), 'x'.repeat(100)]);
  });
});

test('host objects arrive at any depth', async () => {
  const blob = new Blob(['hello']);
  const cryptoKey = await webcrypto.subtle.generateKey({ name: 'HMAC', hash: 'SHA-256' }, true, ['sign']);
  const module = new WebAssembly.Module(new Uint8Array([0, 97, 115, 109, 1, 0, 0, 0]));
  const histogram = createHistogram();
  histogram.record(3);
  const sent = { blob, again: blob, key: createSecretKey(Buffer.from('secret')), cryptoKey, module, histogram };
  const received = throughMemory([new Map([['deep', sent]])])[0].get('deep');
  expect(await received.blob.text()).toBe('hello');
  expect(received.again).toBe(received.blob);
  expect(received.key.export().toString()).toBe('secret');
  expect(await webcrypto.subtle.exportKey('jwk', received.cryptoKey)).toEqual(
    await webcrypto.subtle.exportKey('jwk', cryptoKey),
  );
  expect(received.module).toBeInstanceOf(WebAssembly.Module);
  expect(received.histogram.max).toBe(3);
});

test("Node's own classes are copied or refused as structuredClone does on this version", () => {
  const outcome = (copy, value) => {
    try {
      return fingerprint(copy(value));
    } catch {
      return 'refused';
    }
  };
  const values = [
    Object.assign(new URL('file:///a'), { own: 1 }),
    new (class extends URL {
      own = 1;
    })('file:///a'),
    new URL('file:///a'),
    new URLSearchParams('a=1'),
    new Headers(),
    new AbortController(),
    new TextEncoder(),
    Object.assign(new EventTarget(), { own: 1 }),
    new EventTarget(),
  ];
  for (const value of [...values, ...values])
    expect(outcome(throughMemory, value)).toEqual(outcome(structuredClone, value));
});

test('a packed value counts the memory that its host objects hold', async () => {
  const secret = Buffer.alloc(100_000);
  const cryptoKey = await webcrypto.subtle.importKey('raw', secret, { name: 'HMAC', hash: 'SHA-256' }, true, ['sign']);
  for (const held of [new Blob([secret]), new File([secret], 'name'), createSecretKey(secret), cryptoKey]) {
    const { size } = pack({ held, again: held });
    expect(size).toBeGreaterThan(100_000);
    expect(size).toBeLessThan(102_000);
  }
});

test('a copy is the same whatever has been done to the built-ins since the library loaded', () => {
  const error = Object.assign(new TypeError('failed'), { code: 'E', stack: 'TypeError: failed' });
  const sent = [
    range(100, (id) => ({ id, replaced: 'some text', toString: 1 })),
    [new Date(1), /a/gi, new Map([[1, new Set([2])]]), Object(1), 2n ** 70n, '漢'.repeat(40), error],
    [new Float32Array(3), new DataView(new ArrayBuffer(2, { maxByteLength: 4 })), Object.create(Map.prototype)],
  ];
  const typedArrays = Object.getPrototypeOf(Int8Array.prototype);
  const replaced = [
    [globalThis, 'Date Map Set RegExp BigInt Error TypeError Function Buffer JSON Reflect structuredClone performance'],
    [globalThis, 'Array ArrayBuffer DataView Uint8Array Float32Array'],
    [Object, 'keys values create hasOwn getPrototypeOf defineProperty getOwnPropertyNames'],
    [Array.prototype, 'toJSON'],
    [Date.prototype, 'getTime'],
    [RegExp.prototype, 'exec test source flags global'],
    [Map.prototype, 'forEach entries'],
    [Set.prototype, 'forEach values'],
    [typedArrays, 'byteLength'],
    [Object.prototype, 'toJSON get resizable'],
  ].flatMap(([holder, keys]) =>
    keys.split(' ').map((key) => [holder, key, Object.getOwnPropertyDescriptor(holder, key)]),
  );
  const { defineProperty } = Object;
  const broken = { __proto__: null, value: () => 'broken', configurable: true, writable: true };
  let received: unknown;
  try {
    for (const [holder, key] of replaced) defineProperty(holder, key, broken);
    received = unpack(pack(sent));
  } finally {
    for (const [holder, key, descriptor] of replaced.reverse()) {
      if (descriptor) defineProperty(holder, key, descriptor);
      else delete holder[key];
    }
  }
  const expected = structuredClone(sent);
  expected[1][6] = error;
  expect(fingerprint(received)).toEqual(fingerprint(expected));
});

test("neither a copy nor a refusal changes the caller's last match", () => {
  /(\d+)/.test('abc 123');
  throughMemory('漢'.repeat(40));
  thrownBy(() => pack({ list: [new ReadableStream()] }));
  expect(RegExp.$1).toBe('123');
});

describe('serializeValue', () => {
  test('holds large data itself, and is refused at its limit', () => {
    const sent = [Buffer.alloc(MiB, 'abc'), new Uint8Array(MiB).fill(1), 'é'.repeat(MiB), '漢'.repeat(MiB)];
    const bytes = serializeValue(sent);
    expect(isDeepStrictEqual(deserializeValue(bytes), sent)).toBe(true);
    expect(serializeValue(sent, bytes.length).length).toBe(bytes.length);
    expect(() => serializeValue(sent, bytes.length - 1)).toThrow(`at most ${bytes.length - 1} bytes`);
    expect(() => serializeValue([1, 2, 3], 10)).toThrow('at most 10 bytes');
  });

  test('leaves nothing of an earlier value in its padding', () => {
    serializeValue('#'.repeat(100));
    expect(Buffer.from(serializeValue([Buffer.of(1), Buffer.of(2)])).includes('#')).toBe(false);
  });
});

describe('refusals', () => {
  const detached = new Uint8Array(4);
  structuredClone(detached, { transfer: [detached.buffer] });
  function argumentsOf() {
    // biome-ignore lint/complexity/noArguments: the object under test
    return arguments;
  }

  test.each([
    ['a function cannot be copied', () => {}],
    ['a function at .items[3].onDone cannot be copied', { items: [0, 1, 2, { onDone() {} }] }],
    ['a symbol at ["odd key"].get("k") cannot be copied', { 'odd key': new Map([['k', Symbol()]]) }],
    ['a Proxy at .values()[1] cannot be copied', new Set([1, new Proxy({ a: 1 }, {})])],
    ['a Proxy at [0] cannot be copied', [new Proxy([], {})]],
    ['a Promise at .keys()[0] cannot be copied', new Map([[Promise.resolve(), 1]])],
    ['a WeakMap at .cache cannot be copied', { cache: Object.assign(new WeakMap(), { own: 1 }) }],
    ['a WeakRef cannot be copied', new WeakRef({})],
    ['an Array Iterator cannot be copied', [].values()],
    ['a Generator cannot be copied', (function* () {})()],
    ['an Intl.Collator cannot be copied', new Intl.Collator()],
    ['an Arguments cannot be copied', argumentsOf(1)],
    ['a Symbol cannot be copied', Object(Symbol())],
    ['a detached ArrayBuffer cannot be copied', detached.buffer],
    ['a Uint8Array at [0] cannot be copied: its buffer is detached or has shrunk', [detached]],
    ['a ReadableStream at .body cannot be copied: it must be listed in transfer', { body: new ReadableStream() }],
  ])('%s', (message, value) => {
    expect(() => structuredClone(value)).toThrow();
    for (let round = 0; round < 70; round++) {
      const error = thrownBy(() => throughMemory(value));
      expect([error.name, error.code, error.message]).toEqual([
        'DataCloneError',
        'ERR_THREADWRIGHT_UNCOPYABLE',
        message,
      ]);
    }
  });
});

describe('limits', () => {
  const wrappers = [(next) => ({ next }), (next) => [next], (next) => new Map([[0, next]]), (next) => new Set([next])];
  function nested(depth) {
    let value = 'core';
    for (let level = 0; level < depth; level++) value = wrappers[level % 4](value);
    return value;
  }

  test('the deepest value arrives, and one level more is refused', () => {
    let depth = 0;
    for (let value = throughMessage(nested(MAX_VALUE_DEPTH)); value !== 'core'; depth++) {
      value = value.next ?? [...value.values()][0];
    }
    expect(depth).toBe(MAX_VALUE_DEPTH);
    expect(() => pack(nested(MAX_VALUE_DEPTH + 1))).toThrow('nested at most 100000 deep');
  });

  test('getters that branch without end are refused', () => {
    const endless = () =>
      Object.defineProperties(
        {},
        { left: { get: endless, enumerable: true }, right: { get: endless, enumerable: true } },
      );
    expect(() => pack(endless())).toThrow('nested at most');
  });

  test('too many bytes are refused before they are copied', () => {
    expect(() => pack({ huge: new ArrayBuffer(MAX_VALUE_BYTES + 1) })).toThrow(/at \.huge .* at most 2147483647 bytes/);
  });

  test('a sparse array costs what it holds, on both sides', () => {
    const sent = range(100, () => Object.assign([], { 5: 'a', 30000000: 'b' }));
    const before = process.memoryUsage().heapUsed;
    const received = throughMemory(sent, 8000);
    expect(process.memoryUsage().heapUsed - before).toBeLessThan(50 * MiB);
    expect(fingerprint(received)).toEqual(fingerprint(sent));
  });

  test('a million objects and 100,000 keys', () => {
    const sent = [range(1e6, (id) => ({ id })), Object.fromEntries(range(1e5, (index) => [`key${index}`, index]))];
    expect(JSON.stringify(throughMessage(sent)) === JSON.stringify(sent)).toBe(true);
  });
});
