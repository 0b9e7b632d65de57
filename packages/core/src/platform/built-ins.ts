// The built-ins that read and rebuild users' values, taken once as the library loads. Programs replace globals and their
// methods (fake timers, polyfills, spies) and subclasses override them, and structured cloning is affected by neither.

import { runInNewContext } from 'node:vm';

// Not imported, since webpack makes a named import of each member, and one that the runtime lacks is then a SyntaxError.
const types = process.getBuiltinModule('node:util/types');

const { defineProperty } = Object;
export const { create, fromEntries, getOwnPropertyDescriptor, getOwnPropertyNames, getOwnPropertySymbols } = Object;
export const { getPrototypeOf, hasOwn, keys: keysOf, setPrototypeOf, values: valuesOf } = Object;
export const { construct, deleteProperty, set: trySet } = Reflect;
export const { parse: parseJson, stringify: quote } = JSON as { parse: JSON['parse']; stringify(text: string): string };
export const { isArray } = Array;
export const { isView } = ArrayBuffer;
export const { fromCharCode } = String;
export const objectPrototype: object = getPrototypeOf({});

export const { isArgumentsObject, isArrayBuffer, isBooleanObject, isBoxedPrimitive, isDate, isMap } = types;
export const { isModuleNamespaceObject, isNativeError, isNumberObject, isProxy, isRegExp, isSet } = types;
export const { isSharedArrayBuffer, isStringObject, isSymbolObject } = types;
/** Deno has no such objects, and no such function. */
export const { isExternal = () => false } = types as { isExternal?: (object: object) => boolean };

/** The built-in class behind a global, which may already be a wrapper or a subclass, as the `Date` of fake timers is. */
function original<Class extends { prototype: object }>(replaceable: Class): Class {
  let { prototype } = replaceable;
  while (getPrototypeOf(getPrototypeOf(prototype)) !== null) prototype = getPrototypeOf(prototype);
  return prototype.constructor as unknown as Class;
}

export const NativeArray = original(Array);
export const NativeArrayBuffer = original(ArrayBuffer);
export const NativeDataView = original(DataView);
export const NativeDate = original(Date);
export const NativeError = original(Error);
export const NativeFunction = original(Function);
export const NativeMap = original(Map);
export const NativeRegExp = original(RegExp);
export const NativeSet = original(Set);
export const NativeUint8Array = Uint8Array;
export const box: (primitive: unknown) => object = Object;
export const toBigInt = BigInt;

/** The globals with these names, or these properties of `scope`. One that this runtime lacks is undefined. */
export function globalsNamed<Value>(names: readonly string[], scope: object = globalThis): (Value | undefined)[] {
  return names.map((name) => (scope as Record<string, Value>)[name]);
}

/** Makes a property as assignment would, whatever the object inherits, and whatever was added to `Object.prototype`. */
export function defineData(object: object, key: string, value: unknown, enumerable: boolean): void {
  const descriptor = { __proto__: null, value, enumerable, writable: true, configurable: true };
  defineProperty(object, key, descriptor);
}

type Method<Result> = (self: unknown, ...parameters: unknown[]) => Result;

/** A built-in method as a function that takes `this` first. */
function method<Result>(builtIn: (...parameters: never[]) => Result): Method<Result> {
  return NativeFunction.prototype.call.bind(builtIn) as Method<Result>;
}

/** The same for a getter. It gives undefined where this runtime lacks the property. */
function getter<Result>(prototype: object, key: PropertyKey): Method<Result> {
  return method(getOwnPropertyDescriptor(prototype, key)?.get ?? (() => undefined));
}

export const sourceOfFunction = method(NativeFunction.prototype.toString);
export const tagOf = method(objectPrototype.toString);
export const isEnumerable = method(objectPrototype.propertyIsEnumerable);
export const isAncestorOf = method(objectPrototype.isPrototypeOf);
export const timeOf = method(NativeDate.prototype.getTime);
export const forEachInMap = method(NativeMap.prototype.forEach);
export const setInMap = method(NativeMap.prototype.set);
export const forEachInSet = method(NativeSet.prototype.forEach);
export const addToSet = method(NativeSet.prototype.add);
export const bigIntToString = method(BigInt.prototype.toString);
export const unboxNumber = method(Number.prototype.valueOf);
export const unboxString = method(String.prototype.valueOf);
export const unboxBoolean = method(Boolean.prototype.valueOf);
export const unboxBigInt = method(BigInt.prototype.valueOf);
export const sourceOfRegExp = getter<string>(NativeRegExp.prototype, 'source');

const FLAG_NAMES = ['hasIndices', 'global', 'ignoreCase', 'multiline', 'dotAll', 'unicode', 'unicodeSets', 'sticky'];
const flagGetters = FLAG_NAMES.map((name) => getter<boolean>(NativeRegExp.prototype, name));

/** The `flags` getter is no use here, because it reads each flag as a property that a subclass can override. */
export function flagsOfRegExp(pattern: object): string {
  let flags = '';
  for (let index = 0; index < flagGetters.length; index++) if (flagGetters[index]!(pattern)) flags += 'dgimsuvy'[index];
  return flags;
}

function viewGetters(prototype: object) {
  return {
    buffer: getter<ArrayBufferLike>(prototype, 'buffer'),
    byteOffset: getter<number>(prototype, 'byteOffset'),
    byteLength: getter<number>(prototype, 'byteLength'),
  };
}

const typedArrayPrototype = getPrototypeOf(Int8Array.prototype);
export const typedArrays = viewGetters(typedArrayPrototype);
export const dataViews = viewGetters(NativeDataView.prototype);
/** Undefined for a DataView. */
export const typedArrayName = getter<string | undefined>(typedArrayPrototype, Symbol.toStringTag);
export const typedArrayAt = method(typedArrayPrototype.at);

/** What Node 20's types lack. */
const bufferMethods = NativeArrayBuffer.prototype as unknown as Record<'resize' | 'transfer', () => ArrayBuffer>;
export const byteLengthOf = getter<number>(bufferMethods, 'byteLength');
export const maxByteLengthOf = getter<number>(bufferMethods, 'maxByteLength');
export const isResizable = getter<boolean>(bufferMethods, 'resizable');
export const isGrowable = getter<boolean>(globalThis.SharedArrayBuffer?.prototype ?? {}, 'growable');
export const resize = method(bufferMethods.resize);
/** Undefined on Node 20. */
export const transferBuffer = bufferMethods.transfer ? method(bufferMethods.transfer) : undefined;

/** After a match, the second test lets go of the text, which V8 would keep alive as `RegExp.input`. */
const MATCHER_SOURCE = `(source, pattern = RegExp(source), empty = /^/) => (text) => pattern.test(text) && empty.test('')`;
let makeMatcher: ((source: string) => (text: string) => boolean) | undefined;

/**
 * Tests texts against a regular expression without changing `RegExp.$1` and its kin, which the caller of `submit` may
 * be about to read. Each realm has its own, so the test runs in a realm that is made on first use.
 */
export function matcher(source: string): (text: string) => boolean {
  let matches = (text: string): boolean => {
    makeMatcher ??= runInNewContext(MATCHER_SOURCE);
    matches = makeMatcher!(source);
    return matches(text);
  };
  return (text) => matches(text);
}
