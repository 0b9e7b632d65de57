import {
  getOwnPropertyDescriptor,
  getPrototypeOf,
  hasOwn,
  isArgumentsObject,
  isArrayBuffer,
  isBoxedPrimitive,
  isDate,
  isExternal,
  isMap,
  isModuleNamespaceObject,
  isNativeError,
  isProxy,
  isRegExp,
  isSet,
  isSharedArrayBuffer,
  isSymbolObject,
  NativeDate,
  objectPrototype,
  sourceOfFunction,
  tagOf,
} from '../platform/built-ins.js';
import { hasMessagingMethod } from '../platform/host-objects.js';
import { readLeniently } from './refusal.js';

/** What an object that is neither an array nor a view is to the structured clone algorithm. */
export enum Kind {
  Date,
  Map,
  Set,
  ArrayBuffer,
  Error,
  RegExp,
  SharedArrayBuffer,
  Boxed,
  /** Only the runtime knows whether and how it can be copied. */
  Host,
  /** Its copy is a plain object with the same enumerable properties. */
  Ordinary,
}

/**
 * The kind of an object that has named properties. Asking V8 about every object would be slow, so it is asked only if a
 * prototype belongs to a built-in class.
 */
export function kindOf(object: object, first: object | null): Kind {
  if (first === null) return isModuleNamespaceObject(object) ? Kind.Host : Kind.Ordinary;
  if (first === NativeDate.prototype && isDate(object)) return Kind.Date;
  let inherited = Kind.Ordinary;
  for (let prototype = first; prototype !== null && prototype !== objectPrototype; ) {
    const kind = kindOfPrototype(prototype);
    if (kind === undefined) break;
    // Errors in the style of ES5, and DOMExceptions, are errors only by their prototypes.
    if (kind !== Kind.Ordinary && inherited !== Kind.Error) inherited = kind;
    prototype = getPrototypeOf(prototype);
  }
  return inherited === Kind.Ordinary ? inherited : (kindByInternals(object) ?? inherited);
}

const PISCINA_VALUE = Symbol.for('Piscina.valueOf');
const TINYPOOL_VALUE = Symbol.for('Tinypool.valueOf');

/** What the `move` of piscina or tinypool returns hides its value behind a symbol, so a copy of it would be `{}`. */
export function isMoveWrapper(object: object): boolean {
  const prototype = getPrototypeOf(object);
  return hidesValue(object) || (prototype !== null && !isProxy(prototype) && hidesValue(prototype));
}

function hidesValue(object: object): boolean {
  return hasOwn(object, PISCINA_VALUE) || hasOwn(object, TINYPOOL_VALUE);
}

/** A second look at an ordinary object with no keys but indices. It may be `arguments`, or a Map with another prototype. */
export function kindOfNameless(object: object, prototype: object | null, keyCount: number): Kind {
  const isPlain = prototype === null || prototype === objectPrototype;
  // An instance with no keys has no getter to run, so the runtime can safely be asked to clone it.
  if (!isPlain) return kindByInternals(object) ?? (keyCount === 0 ? Kind.Host : Kind.Ordinary);
  // The tag names most built-in classes in one call.
  const isSuspect =
    prototype === null ||
    Symbol.toStringTag in object ||
    tagOf(object) !== '[object Object]' ||
    isMap(object) ||
    isSet(object) ||
    isArrayBuffer(object);
  return (isSuspect ? kindByInternals(object) : undefined) ?? Kind.Ordinary;
}

/** Asks V8, which no prototype can mislead. */
function kindByInternals(object: object): Kind | undefined {
  if (isMap(object)) return Kind.Map;
  if (isArrayBuffer(object)) return Kind.ArrayBuffer;
  if (isSet(object)) return Kind.Set;
  if (isNativeError(object)) return Kind.Error;
  if (isDate(object)) return Kind.Date;
  if (isRegExp(object)) return Kind.RegExp;
  if (isSharedArrayBuffer(object)) return Kind.SharedArrayBuffer;
  if (isBoxedPrimitive(object)) return isSymbolObject(object) ? Kind.Host : Kind.Boxed;
  return isArgumentsObject(object) || isExternal(object) ? Kind.Host : undefined;
}

/** Holds facts about prototypes only, never about an instance, so that no copy depends on what was copied before. */
const kindsOfPrototypes = new WeakMap<object, Kind>();

/** `Error` for `Error.prototype`, `Host` for any other built-in class, and undefined for a Proxy. Holds in any realm. */
function kindOfPrototype(prototype: object): Kind | undefined {
  let kind = kindsOfPrototypes.get(prototype);
  if (kind !== undefined || isProxy(prototype)) return kind;
  const owner = ownValue(prototype, 'constructor');
  const name = isNativeFunction(owner) ? ownValue(owner, 'name') : 'Object';
  if (name === 'Error') kind = Kind.Error;
  else kind = name !== 'Object' || isHostClass(prototype) ? Kind.Host : Kind.Ordinary;
  kindsOfPrototypes.set(prototype, kind);
  return kind;
}

/** Recognises the runtime's classes that are written in JavaScript, such as Blob and URL. */
function isHostClass(prototype: object): boolean {
  if (hasMessagingMethod(prototype, 'clone') || hasMessagingMethod(prototype, 'transfer')) return true;
  // Web standards give each class a tag with these attributes. Programs extend EventTarget, which hides nothing.
  const tag = getOwnPropertyDescriptor(prototype, Symbol.toStringTag);
  return tag?.writable === false && tag.configurable === true && tag.value !== 'EventTarget';
}

export function isNativeFunction(value: unknown): value is object {
  return typeof value === 'function' && sourceOfFunction(value).slice(-24).includes('[native code]');
}

/** An own property of a prototype or class. It may be a getter: `--frozen-intrinsics` makes all built-in ones so. */
export function ownValue(object: object, key: string): unknown {
  return hasOwn(object, key) ? readLeniently(object, key) : undefined;
}
