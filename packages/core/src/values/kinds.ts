import {
  isAnyArrayBuffer,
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
} from 'node:util/types';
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
  /** Only the platform knows whether and how it can be copied. */
  Host,
  Ordinary,
}

/** The check for each kind but the last, in the order of `Kind`. */
const BRAND_CHECKS: readonly ((object: object) => boolean)[] = [
  isDate,
  isMap,
  isSet,
  isArrayBuffer,
  isNativeError,
  isRegExp,
  isSharedArrayBuffer,
  (object) => isBoxedPrimitive(object) && !isSymbolObject(object),
  (object) => isArgumentsObject(object) || isExternal(object) || isSymbolObject(object),
];

const kindsByPrototype = new WeakMap<object, Kind>();

export function isNativeFunction(value: unknown): boolean {
  return typeof value === 'function' && Function.prototype.toString.call(value).endsWith('{ [native code] }');
}

/** An own property of a prototype or class. It may be a getter: `--frozen-intrinsics` makes all built-in ones so. */
export function ownValue(object: object, key: string): unknown {
  return Object.hasOwn(object, key) ? readLeniently(object, key) : undefined;
}

/** Whether `object` has or inherits the method by which one of Node's own classes is cloned, or is transferred. */
export function hasMessagingMethod(object: object, method: 'clone' | 'transfer'): boolean {
  const wanted = `messaging_${method}_symbol`;
  for (let holder = object; holder !== null && !isProxy(holder); holder = Object.getPrototypeOf(holder)) {
    if (Object.getOwnPropertySymbols(holder).some((symbol) => symbol.description === wanted)) return true;
  }
  return false;
}

/**
 * The kind of an object that the prototype leads one to expect, confirmed by one brand check.
 * `Kind.Ordinary` is provisional: see `kindOfNameless`.
 */
export function kindOf(object: object, prototype: object | null): Kind {
  if (prototype === null) return isModuleNamespaceObject(object) ? Kind.Host : Kind.Ordinary;
  if (prototype === Date.prototype && isDate(object)) return Kind.Date;
  const expected = kindsByPrototype.get(prototype);
  if (expected !== undefined) {
    // Errors in the style of ES5, and DOMExceptions, have the ancestry without the brand.
    if (expected === Kind.Ordinary || expected === Kind.Error || BRAND_CHECKS[expected]!(object)) return expected;
  }
  const branded = kindByBrand(object);
  const inherited = kindByAncestry(prototype);
  if (inherited !== Kind.Ordinary) {
    const kind = branded === Kind.Ordinary ? inherited : branded;
    kindsByPrototype.set(prototype, kind);
    return kind;
  }
  if (branded !== Kind.Ordinary) return branded;
  // A class of Node's that refuses to be cloned, such as URL, shows it only when asked. With no keys, no getter runs.
  if (Object.keys(object).length === 0 && !clonesAsOrdinary(object)) return Kind.Host;
  kindsByPrototype.set(prototype, Kind.Ordinary);
  return Kind.Ordinary;
}

/** The kind of an object with an ordinary prototype and no keys but indices, as `arguments` or a disguised Map has. */
export function kindOfNameless(object: object): Kind {
  // `toString` names most brands in one call.
  const isSuspect =
    Symbol.toStringTag in object ||
    Object.prototype.toString.call(object) !== '[object Object]' ||
    isMap(object) ||
    isSet(object) ||
    isAnyArrayBuffer(object);
  return isSuspect ? kindByBrand(object) : Kind.Ordinary;
}

function kindByBrand(object: object): Kind {
  const kind = BRAND_CHECKS.findIndex((check) => check(object));
  return kind === -1 ? Kind.Ordinary : kind;
}

/** Goes by native code, not by identity, so that it also holds for objects from a `vm` context. */
function kindByAncestry(first: object): Kind {
  let kind = Kind.Ordinary;
  for (let prototype = first; prototype !== null; prototype = Object.getPrototypeOf(prototype)) {
    if (prototype === Error.prototype) return Kind.Error;
    if (prototype === Object.prototype || isProxy(prototype)) break;
    const owner = ownValue(prototype, 'constructor');
    // The prototypes of iterators have no constructor.
    const isNative =
      typeof owner === 'function'
        ? isNativeFunction(owner) && owner.name !== 'Object'
        : isNativeFunction(ownValue(prototype, 'next'));
    if (isNative) kind = Kind.Host;
  }
  return hasMessagingMethod(first, 'clone') || hasMessagingMethod(first, 'transfer') ? Kind.Host : kind;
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
  return Object.getPrototypeOf(Object.getPrototypeOf(clone)) === null;
}
