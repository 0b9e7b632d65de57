import { types } from 'node:util';

/** What an object that is neither an array nor a view is to the structured clone algorithm. */
export enum Kind {
  Ordinary,
  Date,
  Map,
  Set,
  Error,
  RegExp,
  ArrayBuffer,
  SharedArrayBuffer,
  Boxed,
  /** Only the platform knows whether and how it can be copied. */
  Host,
}

/** The descriptions of the symbols by which Node's own classes say how they are cloned or transferred. */
const MESSAGING_SYMBOL = /^messaging_(clone|transfer)_symbol$/;

const kindsByPrototype = new WeakMap<object, Kind>();

export function isNativeFunction(value: unknown): boolean {
  return typeof value === 'function' && Function.prototype.toString.call(value).endsWith('{ [native code] }');
}

/** The value of an own data property, without running a getter. */
export function ownValue(object: object, key: string): unknown {
  return Object.getOwnPropertyDescriptor(object, key)?.value;
}

/** The prototype says what to expect, and one brand check confirms it. */
export function kindOf(object: object, hasKeys: boolean): Kind {
  const prototype: object | null = Object.getPrototypeOf(object);
  if (prototype === null) return kindByBrand(object) ?? Kind.Ordinary;
  const expected = kindsByPrototype.get(prototype);
  switch (expected) {
    case Kind.Ordinary:
      // A built-in object that was given another prototype has no keys, or only indices.
      return hasKeys ? expected : (kindByBrand(object) ?? expected);
    case Kind.Error:
      return expected;
    case Kind.Date:
      if (types.isDate(object)) return expected;
      break;
    case Kind.Map:
      if (types.isMap(object)) return expected;
      break;
    case Kind.Set:
      if (types.isSet(object)) return expected;
      break;
    case Kind.ArrayBuffer:
      if (types.isArrayBuffer(object)) return expected;
      break;
  }
  const branded = kindByBrand(object);
  const inherited = kindByAncestry(prototype);
  // An object of Node's that refuses to be cloned, such as a URL, shows it only when asked.
  if (branded === undefined && inherited === Kind.Ordinary && !hasKeys && !clonesAsOrdinary(object)) return Kind.Host;
  const kind = branded ?? inherited;
  if (inherited !== Kind.Ordinary || kind === Kind.Ordinary) kindsByPrototype.set(prototype, kind);
  return kind;
}

function kindByBrand(object: object): Kind | undefined {
  if (types.isNativeError(object)) return Kind.Error;
  if (types.isDate(object)) return Kind.Date;
  if (types.isMap(object)) return Kind.Map;
  if (types.isSet(object)) return Kind.Set;
  if (types.isRegExp(object)) return Kind.RegExp;
  if (types.isArrayBuffer(object)) return Kind.ArrayBuffer;
  if (types.isSharedArrayBuffer(object)) return Kind.SharedArrayBuffer;
  if (types.isBoxedPrimitive(object)) return types.isSymbolObject(object) ? Kind.Host : Kind.Boxed;
  if (types.isArgumentsObject(object) || types.isModuleNamespaceObject(object) || types.isExternal(object)) {
    return Kind.Host;
  }
  return undefined;
}

/** Goes by native code, not by identity, so that it also holds for objects from a `vm` context. */
function kindByAncestry(first: object): Kind {
  let kind = Kind.Ordinary;
  for (let prototype = first; prototype !== null; prototype = Object.getPrototypeOf(prototype)) {
    if (types.isProxy(prototype)) break;
    if (prototype === Error.prototype) return Kind.Error;
    if (prototype === Object.prototype) break;
    const owner = ownValue(prototype, 'constructor');
    const isNative = isNativeFunction(owner) ? (owner as () => void).name !== 'Object' : isIterator(prototype);
    const symbols = Object.getOwnPropertySymbols(prototype);
    if (isNative || symbols.some((symbol) => MESSAGING_SYMBOL.test(symbol.description ?? ''))) kind = Kind.Host;
  }
  return kind;
}

function isIterator(prototype: object): boolean {
  return isNativeFunction(ownValue(prototype, 'next'));
}

function clonesAsOrdinary(object: object): boolean {
  try {
    return isPlain(structuredClone(object));
  } catch {
    return false;
  }
}

/** Whether a result of `structuredClone` is an ordinary object, of whichever realm. */
export function isPlain(clone: object): boolean {
  return clone.constructor?.name === 'Object' || Object.hasOwn(clone, 'constructor');
}
