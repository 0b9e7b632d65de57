import {
  construct,
  defineData,
  deleteProperty,
  getOwnPropertyNames,
  getPrototypeOf,
  hasOwn,
  isEnumerable,
  NativeError,
  NativeMap,
  NativeSet,
  trySet,
} from '../platform/built-ins.js';
import { ancestryOf, builtInClass, registeredClass, rememberClasses } from './error-classes.js';
import { readLeniently } from './refusal.js';

/** An error as plain data, one level deep: a `cause`, say, is in `properties` as it was, and may be an error too. */
export interface ErrorRecord {
  /** The nearest built-in class, such as `TypeError` or `DOMException`. */
  type: string;
  /** The names of the error's other classes, nearest first. The first that is registered is restored. */
  classes: string[];
  /** Its own properties in order, with `stack`, `message`, `cause` and `errors`, then those of `inherited`. */
  properties: [key: string, value: unknown][];
  /** The own properties that are not enumerable. */
  hidden: string[];
  /** Which of `name`, `message`, `code`, `stack`, `cause` and `errors` came from a class. */
  inherited: string[];
}

/** What an error must keep even if a class that the receiver lacks provides it. */
const ESSENTIAL_KEYS = ['name', 'message', 'code', 'stack', 'cause', 'errors'];

/** Takes an error apart. A property whose getter throws is replaced by a description. */
export function errorToRecord(error: Error): ErrorRecord {
  const { type, classes } = ancestryOf(error);
  const record: ErrorRecord = { type, classes, properties: [], hidden: [], inherited: [] };
  const keys = getOwnPropertyNames(error);
  for (const key of keys) {
    record.properties.push([key, readLeniently(error, key)]);
    if (!isEnumerable(error, key)) record.hidden.push(key);
  }
  if (type !== 'DOMException' && getPrototypeOf(error) === builtInClass(type)?.prototype) return record;
  for (const key of ESSENTIAL_KEYS) {
    const value = keys.includes(key) ? undefined : readLeniently(error, key);
    if (value === undefined) continue;
    record.properties.push([key, value]);
    record.inherited.push(key);
  }
  return record;
}

/** Rebuilds what `errorToRecord` took apart. It calls no constructor of a registered class. */
export function errorFromRecord(record: ErrorRecord): Error {
  const error = blankError(record.type, record.classes, constructorTextsOf(record));
  restoreProperties(error, record);
  return error;
}

/** What the built-in constructor must be given: a DOMException takes its message and name in no other way. */
export function constructorTextsOf({ type, properties }: ErrorRecord): string[] {
  if (type !== 'DOMException') return [];
  const values = new NativeMap(properties);
  return [values.get('message'), values.get('name')].map((text) => (typeof text === 'string' ? text : ''));
}

/** The first half of `errorFromRecord`, for properties that lead back to the error. */
export function blankError(type: string, classes: readonly string[], constructorTexts: readonly string[]): Error {
  const builtIn = builtInClass(type) ?? NativeError;
  const parameters = type === 'AggregateError' ? [[]] : constructorTexts;
  // Capturing a stack only to replace it would cost more than all the rest. Frozen intrinsics keep their limit.
  const { stackTraceLimit } = NativeError;
  trySet(NativeError, 'stackTraceLimit', undefined);
  try {
    const error = construct(builtIn, parameters, registeredClass(classes) ?? builtIn);
    if (classes.length > 0) rememberClasses(error, classes);
    return error;
  } finally {
    trySet(NativeError, 'stackTraceLimit', stackTraceLimit);
  }
}

/** The second half of `errorFromRecord`. */
export function restoreProperties(error: Error, record: Omit<ErrorRecord, 'type' | 'classes'>): void {
  const hidden = new NativeSet(record.hidden);
  const { inherited, properties } = record;
  for (const key of getOwnPropertyNames(error)) {
    if (key !== 'stack' || !hidden.has(key)) deleteProperty(error, key);
  }
  for (const [key, value] of properties) {
    const isInherited = inherited.includes(key);
    if (isInherited && readLeniently(error, key) === value) continue;
    // Redefining `stack` would make V8 format the one that it replaces.
    if (key === 'stack' && hasOwn(error, key)) error.stack = value as string;
    else defineData(error, key, value, !isInherited && !hidden.has(key));
  }
}
