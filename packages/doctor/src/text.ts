import { inspect, types } from 'node:util';

export function duration(ms: number): string {
  if (ms < 1) return `${Number((ms * 1000).toPrecision(3))} µs`;
  return ms < 1000 ? `${Number(ms.toPrecision(3))} ms` : `${(ms / 1000).toFixed(1)} s`;
}

export function count(amount: number, noun: string): string {
  return `${amount} ${noun}${amount === 1 ? '' : 's'}`;
}

/** A task's name may come from a request, and must not forge a line or drive the terminal. */
export function quote(name: string): string {
  return JSON.stringify(name);
}

export function indent(text: string, spaces: number): string {
  return text.replace(/^/gm, ' '.repeat(spaces));
}

/** One line. A value that is not an error is not shown, since a task may throw its input. */
export function describeError(error: unknown): string {
  if (!(error instanceof Error || types.isNativeError(error))) return `a thrown ${typeof error}, which is not an Error`;
  return `${error.name}: ${error.message}`.slice(0, 500).replace(/[\s\p{Cc}]+/gu, ' ');
}

/** Plain data that shows as `format(value)` in `console.log` and in a string. */
export function printable<Value extends object>(value: Value, format: (value: Value) => string): Value {
  const method = { value: () => format(value) };
  return Object.defineProperties(value, { toString: method, [inspect.custom]: method });
}
