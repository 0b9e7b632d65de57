import { types } from 'node:util';
import { type ErrorRecord, errorToRecord } from '@threadwright/core';

/**
 * A value with its nesting taken out. Each object in it is one node, in which `[index]` stands for any other object.
 * That gives errors and Buffers, which V8's serializer would spoil, a place of their own, and it needs no recursion.
 */
export type Graph = [
  root: unknown,
  nodes: object[],
  /** The indices of the nodes that are an `ErrorRecord`. */
  errors: number[],
  /** The indices of the nodes that are the bytes of a Buffer. */
  buffers: number[],
];

/** Throws, with the path from `rootName`, at the first part that cannot outlive the process. */
export function flatten(value: unknown, rootName: string): Graph {
  const indices = new Map<object, number>();
  const origins: [parent: number, key: string][] = [];
  const nodes: object[] = [];
  const errors: number[] = [];
  const buffers: number[] = [];
  /** The node that is being made. */
  let current = -1;

  function refer(part: unknown, key: string): unknown {
    if (typeof part === 'function' || typeof part === 'symbol') refuse(`a ${typeof part}`, current, key);
    if (typeof part !== 'object' || part === null) return part;
    if (!indices.has(part)) {
      indices.set(part, indices.size);
      origins.push([current, key]);
    }
    return [indices.get(part)];
  }

  function refuse(what: string, parent: number, key: string): never {
    const path = [key];
    for (let index = parent; index >= 0; index = origins[index]![0]) path.push(origins[index]![1]);
    throw new TypeError(`${path.reverse().join('.').slice(-200)} is ${what}`);
  }

  function copyFields<Copy extends object>(source: object, copy: Copy): Copy {
    for (const key of Object.keys(source)) {
      const part = refer(source[key as keyof object], key);
      if (key === '__proto__') Object.defineProperty(copy, key, { value: part, enumerable: true });
      else (copy as Record<string, unknown>)[key] = part;
    }
    return copy;
  }

  function toNode(object: object): object {
    const refuseThis = (what: string): never => refuse(what, ...origins[current]!);
    if (types.isProxy(object)) refuseThis('a Proxy');
    if (Array.isArray(object)) return copyFields(object, new Array(object.length));
    const prototype: object | null = Object.getPrototypeOf(object);
    if (prototype === null || prototype === Object.prototype) return copyFields(object, {});
    if (types.isMap(object))
      return new Map(Array.from(object, ([key, part]) => [refer(key, '<key>'), refer(part, '<value>')]));
    if (types.isSet(object)) return new Set(Array.from(object, (part) => refer(part, '<member>')));
    if (types.isNativeError(object) || object instanceof Error) {
      errors.push(current);
      const { type, classes, properties, hidden, inherited } = errorToRecord(object);
      const flat: ErrorRecord['properties'] = properties.map(([key, part]) => [key, refer(part, key)]);
      return { type, classes, properties: flat, hidden, inherited } satisfies ErrorRecord;
    }
    if (types.isSharedArrayBuffer(ArrayBuffer.isView(object) ? object.buffer : object)) refuseThis('shared memory');
    if (Buffer.isBuffer(object)) {
      buffers.push(current);
      return new Uint8Array(object).buffer;
    }
    if (isLeaf(object)) return object;
    if (!isOrdinary(object)) refuseThis(`an instance of ${object.constructor?.name}`);
    return copyFields(object, {});
  }

  const root = refer(value, rootName);
  // A Map's iterator also visits what is added on the way.
  for (const object of indices.keys()) nodes[++current] = toNode(object);
  return [root, nodes, errors, buffers];
}

/** True for an object that V8 stores exactly, and that leads to no other node. */
export function isLeaf(object: object): boolean {
  return (
    ArrayBuffer.isView(object) ||
    types.isArrayBuffer(object) ||
    types.isDate(object) ||
    types.isRegExp(object) ||
    types.isBoxedPrimitive(object)
  );
}

/** Tells an instance of a user's class from a Blob, a port, a Promise and the like, whose state is out of sight. */
function isOrdinary(object: object): boolean {
  if (Object.keys(object).length > 0 && !(Symbol.toStringTag in object)) return true;
  try {
    const clone = structuredClone(object);
    // Node 20 clones a URL, and others that keep their state private, as an empty object.
    return clone.constructor.name === 'Object' && (Object.keys(clone).length > 0 || !(Symbol.toStringTag in object));
  } catch {
    return false;
  }
}
