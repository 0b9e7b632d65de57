import { getPrototypeOf, globalsNamed, NativeError } from '../platform/built-ins.js';
import { processWide } from '../platform/process-wide.js';
import { isNativeFunction, ownValue } from './kinds.js';

/** A subclass of Error, whatever its constructor takes. */
export type ErrorClass = abstract new (...parameters: never[]) => Error;

interface Registry {
  classes: Map<string, ErrorClass>;
  names: WeakMap<object, string>;
}

/** On `globalThis`, because the library's code is loaded more than once in a thread. */
const REGISTRY = Symbol.for('threadwright.errorClasses');
const holder = globalThis as { [REGISTRY]?: Registry };

const GLOBAL_NAMES = [
  'TypeError',
  'RangeError',
  'SyntaxError',
  'ReferenceError',
  'EvalError',
  'URIError',
  'AggregateError',
  'SuppressedError',
  'DOMException',
];
const WEBASSEMBLY_NAMES = ['CompileError', 'LinkError', 'RuntimeError'];
const BUILT_IN_NAMES = ['Error', ...GLOBAL_NAMES, ...WEBASSEMBLY_NAMES];
const builtInClasses = [
  NativeError,
  ...globalsNamed<ErrorClass>(GLOBAL_NAMES),
  ...globalsNamed<ErrorClass>(WEBASSEMBLY_NAMES, globalsNamed<object>(['WebAssembly'])[0] ?? {}),
];

/** The classes that received errors had where they were made, which this thread may not have registered. */
const originalClasses = processWide('originalErrorClasses', () => new WeakMap<object, readonly string[]>());

/** Bounds the walk up a prototype chain, which a Proxy can make endless. */
const MAX_ANCESTORS = 100;

/**
 * Makes errors of this class, and of its unregistered subclasses, arrive on this thread as instances of it. Its
 * constructor is not called, so private fields are not restored. `name` defaults to the name of the class; if you
 * give another, register the class under it on the sending side too.
 */
export function registerErrorClass(errorClass: ErrorClass, name: string = errorClass?.name): void {
  if (typeof errorClass !== 'function' || !(errorClass.prototype instanceof NativeError)) {
    throw new TypeError('registerErrorClass needs a class that extends Error');
  }
  if (typeof name !== 'string' || name === '') {
    throw new TypeError('registerErrorClass needs a name: give the class one, or pass it as the second argument');
  }
  holder[REGISTRY] ??= { classes: new Map(), names: new WeakMap() };
  holder[REGISTRY].classes.set(name, errorClass);
  holder[REGISTRY].names.set(errorClass.prototype, name);
}

/** The first of `names` that is registered on this thread. */
export function registeredClass(names: readonly string[]): ErrorClass | undefined {
  for (const name of names) {
    const errorClass = holder[REGISTRY]?.classes.get(name);
    if (errorClass) return errorClass;
  }
  return undefined;
}

/** The built-in error class of this name, if this version of Node has it. */
export function builtInClass(name: string): ErrorClass | undefined {
  return builtInClasses[BUILT_IN_NAMES.indexOf(name)];
}

/** Lets an error that is passed on, as the input of a stream or of a stored task is, arrive as its original would. */
export function rememberClasses(error: Error, classes: readonly string[]): void {
  originalClasses.set(error, classes);
}

/** The name of the class that an error had where it was made, even if this thread has not registered that class. */
export function errorClassName(error: Error): string {
  const { type, classes } = ancestryOf(error);
  return classes.find((name) => name !== '') ?? type;
}

/** The nearest built-in class of `error`, and the names of the classes between the two, nearest first. */
export function ancestryOf(error: object): { type: string; classes: string[] } {
  const classes: string[] = [];
  const found = (type: string) => ({ type, classes: originalClasses.get(error)?.slice() ?? classes });
  let prototype = getPrototypeOf(error);
  for (let count = 0; prototype !== null && prototype !== NativeError.prototype && count < MAX_ANCESTORS; count++) {
    const owner = ownValue(prototype, 'constructor');
    const name = holder[REGISTRY]?.names.get(prototype) ?? (typeof owner === 'function' && ownValue(owner, 'name'));
    if (typeof name === 'string') {
      const builtIn = builtInClass(name);
      // A native function of the same name is the built-in class of another realm.
      if (builtIn && (builtIn.prototype === prototype || isNativeFunction(owner))) return found(name);
      classes.push(name);
    }
    prototype = getPrototypeOf(prototype);
  }
  return found('Error');
}
