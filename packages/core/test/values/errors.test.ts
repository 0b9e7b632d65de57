import { readFileSync } from 'node:fs';
import { runInNewContext } from 'node:vm';
import { describe, expect, test } from 'vitest';
import {
  decode,
  encodeThrown,
  errorFromRecord,
  errorToRecord,
  MAX_VALUE_BYTES,
  Memory,
  packThrown,
  registerErrorClass,
} from '../../src/values';
import { fingerprint, send, throughMemory, thrownBy } from './support';

const rethrown = (thrown) => send(packThrown(thrown));

describe('an error arrives whole', () => {
  const cyclic = new AggregateError([new RangeError('inner')], 'outer');
  cyclic.errors.push(cyclic);
  cyclic.errors[0].cause = cyclic;
  const stackless = new Error();
  delete stackless.stack;

  test.each([
    ...[Error, TypeError, RangeError, SyntaxError, ReferenceError, EvalError, URIError, WebAssembly.RuntimeError].map(
      (Class) => [Class.name, new Class('message')],
    ),
    ['with own properties', Object.assign(new Error('x'), { name: 'Mine', code: 7, details: new Map([[1, [2]]]) })],
    ['with a cause chain', new Error('a', { cause: new TypeError('b', { cause: 'c' }) })],
    ['with a cycle', cyclic],
    ['without message or stack', stackless],
    ['from the system', thrownBy(() => readFileSync(new URL('missing', import.meta.url)))],
    ['DOMException', new DOMException('stopped', 'AbortError')],
  ])('%s', (_name, error) => {
    const observed = (value) => [
      fingerprint(value).filter((line) => !line.includes('symbol ')),
      value.name,
      value.message,
      value.code,
    ];
    expect(observed(rethrown(error))).toEqual(observed(error));
    expect(observed(throughMemory({ deep: [error] }).deep[0])).toEqual(observed(error));
  });

  test("from Node's own checks, another realm and ES5 code", () => {
    function Legacy() {
      this.message = 'old';
    }
    Legacy.prototype = Object.assign(Object.create(Error.prototype), { name: 'Legacy' });
    for (const [error, Class] of [
      [thrownBy(() => Buffer.alloc(-1)), RangeError],
      [runInNewContext('new TypeError("far")'), TypeError],
      [new Legacy(), Error],
    ]) {
      const received = rethrown(error);
      expect(Object.getPrototypeOf(received)).toBe(Class.prototype);
      for (const key of ['name', 'message', 'code', 'stack']) expect(received[key]).toBe(error[key]);
    }
  });

  test('with a cause chain deeper than the stack', () => {
    let error = new Error('root');
    for (let level = 0; level < 20_000; level++) error = new Error('link', { cause: error });
    let links = 0;
    for (error = rethrown(error); error.cause; error = error.cause) links++;
    expect([links, error.message]).toEqual([20_000, 'root']);
  });

  test('and leaves stack traces switched on', () => {
    const { stackTraceLimit } = Error;
    rethrown(new Error('x'));
    expect(Error.stackTraceLimit).toBe(stackTraceLimit);
  });
});

describe('classes', () => {
  test('an unregistered class gives its built-in class, and what it inherits', () => {
    class RuntimeError extends RangeError {
      #code = 'E_QUOTA';
      get name() {
        return 'QuotaError';
      }
      get code() {
        return this.#code;
      }
    }
    const received = rethrown(new RuntimeError('full'));
    expect(Object.getPrototypeOf(received)).toBe(RangeError.prototype);
    expect([received.name, received.code, received.message]).toEqual(['QuotaError', 'E_QUOTA', 'full']);
  });

  test('registering on the receiving side is enough, covers subclasses, and calls no constructor', () => {
    let constructed = 0;
    class HttpError extends Error {
      constructor(status) {
        super(`status ${status}`);
        this.status = status;
        constructed++;
      }
    }
    class NotFound extends HttpError {}
    const packed = packThrown(new NotFound(404));
    registerErrorClass(HttpError);
    const received = send(packed);
    expect(Object.getPrototypeOf(received)).toBe(HttpError.prototype);
    expect([received.name, received.message, received.status, constructed]).toEqual(['Error', 'status 404', 404, 1]);
  });

  test('an error keeps its classes on its way through a thread that lacks them', () => {
    class Declined extends RangeError {}
    const passedOn = packThrown(rethrown(new Declined('no')));
    registerErrorClass(Declined);
    expect(send(passedOn)).toBeInstanceOf(Declined);
  });

  test('names tell apart classes that are called the same', () => {
    const classes = ['first', 'second'].map((name) => {
      class Same extends Error {}
      registerErrorClass(Same, name);
      return Same;
    });
    for (const Class of classes) expect(rethrown(new Class())).toBeInstanceOf(Class);
  });

  test('only a named error class can be registered', () => {
    expect(() => registerErrorClass(Map)).toThrow('extends Error');
    expect(() => registerErrorClass(undefined)).toThrow('extends Error');
    expect(() => registerErrorClass(class extends Error {})).toThrow('needs a name');
  });
});

describe('anything can be thrown', () => {
  const revoked = Proxy.revocable({}, {});
  revoked.revoke();

  test.each(
    [
      [undefined, undefined],
      [null, null],
      [-0, -0],
      [Symbol('why'), '[a Symbol(why) that cannot be copied]'],
      [function retry() {}, '[a function retry that cannot be copied]'],
      [revoked.proxy, '[a Proxy that cannot be copied]'],
      [
        { status: 1, list: [new WeakSet()] },
        { status: 1, list: ['[a WeakSet that cannot be copied]'] },
      ],
    ].map(([thrown, expected]) => [expected, () => thrown]),
  )('%o', (expected, thrown) => {
    const memory = new Memory(new SharedArrayBuffer(256));
    expect(encodeThrown(thrown(), memory, 8, 256)).toBeTypeOf('number');
    expect(decode(memory, 8)).toEqual(expected);
    expect(rethrown(thrown())).toEqual(expected);
  });

  test('a property that cannot be read or copied is described, and the rest is kept', () => {
    const pending = Promise.resolve();
    const shared = { kept: true };
    const error = Object.assign(new Error('x'), { request: { pending, again: pending, shared }, shared });
    const failing = {
      enumerable: true,
      get() {
        throw new Error('no');
      },
    };
    Object.defineProperty(error, 'bad', failing);
    Object.defineProperty(error.request, 'bad', failing);
    const bad = '[a getter that threw Error: no]';
    const described = '[a Promise that cannot be copied]';
    for (const received of [rethrown(error), throughMemory([error])[0]]) {
      expect({ ...received }).toEqual({ request: { pending: described, again: described, shared, bad }, shared, bad });
      expect(received.shared).toBe(received.request.shared);
    }
    expect(() => throughMemory([error, () => {}])).toThrow('a function at [1]');
  });

  test('an error past the limits keeps its class, stack and primitive properties', () => {
    const error = Object.assign(new TypeError('big'), { code: 'E_BIG', data: new ArrayBuffer(MAX_VALUE_BYTES + 1) });
    const received = rethrown(error);
    expect(received).toBeInstanceOf(TypeError);
    expect([received.stack, received.code, received.data]).toEqual([
      error.stack,
      'E_BIG',
      '[an ArrayBuffer that cannot be copied]',
    ]);
  });
});

test('a record is plain data from which the error is rebuilt', () => {
  for (const error of [
    Object.assign(new URIError('bad', { cause: 1 }), { code: 'E' }),
    new DOMException('late', 'TimeoutError'),
  ]) {
    const rebuilt = errorFromRecord(JSON.parse(JSON.stringify(errorToRecord(error))));
    expect(Object.getPrototypeOf(rebuilt)).toBe(Object.getPrototypeOf(error));
    expect(Object.keys(rebuilt)).toEqual(Object.keys(error));
    for (const key of ['name', 'message', 'code', 'cause', 'stack']) expect(rebuilt[key]).toBe(error[key]);
  }
});
