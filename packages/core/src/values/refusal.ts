import { isProxy } from 'node:util/types';

const SHOWN_STEPS = 24;
const SHOWN_KEY_LENGTH = 60;

/** Thrown inside the encoder. It gathers the path to the culprit as it unwinds, and never reaches a user. */
export class Refusal {
  readonly #steps: string[] = [];

  constructor(
    readonly what: string,
    readonly advice?: string,
  ) {}

  /** Unlike `instanceof`, runs no trap of a Proxy that a getter threw. */
  static is(thrown: unknown): thrown is Refusal {
    return typeof thrown === 'object' && thrown !== null && #steps in thrown;
  }

  /** Notes that `thrown`, if it is a refusal, came from inside `step`. */
  static within(thrown: unknown, step: string): unknown {
    if (Refusal.is(thrown)) thrown.#steps.push(step);
    return thrown;
  }

  static withinKey(thrown: unknown, key: string | number): unknown {
    return Refusal.within(thrown, stepTo(String(key)));
  }

  toError(): Error {
    const steps = this.#steps.toReversed();
    if (steps.length > SHOWN_STEPS) steps.splice(SHOWN_STEPS / 2, steps.length - SHOWN_STEPS, '…');
    const where = steps.length > 0 ? ` at ${steps.join('')}` : '';
    return dataCloneError(`${this.what}${where} cannot be copied${this.advice ? `: ${this.advice}` : ''}`);
  }
}

function stepTo(key: string): string {
  if (key.length > SHOWN_KEY_LENGTH) return `[${JSON.stringify(`${key.slice(0, SHOWN_KEY_LENGTH)}…`)}]`;
  if (/^(0|[1-9]\d*)$/.test(key)) return `[${key}]`;
  return /^[A-Za-z_$][\w$]*$/.test(key) ? `.${key}` : `[${JSON.stringify(key)}]`;
}

export function dataCloneError(message: string): Error {
  const error = Object.assign(new Error(message), { code: 'ERR_THREADWRIGHT_UNCOPYABLE' });
  return Object.defineProperty(error, 'name', { value: 'DataCloneError', writable: true, configurable: true });
}

/** Says what kind of thing `value` is, as in "a function" or "a WeakMap". Never throws. */
export function describe(value: unknown): string {
  if (value === null || value === undefined) return String(value);
  if (isProxy(value)) return 'a Proxy';
  const noun = typeof value === 'object' ? classNameOf(value) : typeof value;
  return `${/^[aeio]/i.test(noun) ? 'an' : 'a'} ${noun}`;
}

/** Like `describe`, with the name of a function or symbol, for when the description is all that is left of it. */
export function describeByName(value: unknown): string {
  if (typeof value === 'symbol') return `a ${String(value)}`;
  const name = isProxy(value) ? undefined : Object.getOwnPropertyDescriptor(value, 'name')?.value;
  return typeof name === 'string' && name !== '' ? `a function ${name}` : describe(value);
}

function classNameOf(object: object): string {
  try {
    const tag = Object.prototype.toString.call(object).slice('[object '.length, -1);
    return tag === 'Object' || tag === 'EventTarget' ? String(object.constructor.name || 'object') : tag;
  } catch {
    return 'object';
  }
}

/** The text that stands in for a property whose getter threw. Never throws. */
export function describeFailedRead(thrown: unknown): string {
  try {
    return `[a getter that threw ${String(thrown)}]`;
  } catch {
    return `[a getter that threw ${describe(thrown)}]`;
  }
}

/** Reads a property of something that was thrown, where a second failure must not hide the first. */
export function readLeniently(object: object, key: string): unknown {
  try {
    return (object as Record<string, unknown>)[key];
  } catch (thrown) {
    return describeFailedRead(thrown);
  }
}
