import { inspect } from 'node:util';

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

export function describeError(error: unknown): string {
  const text = error instanceof Error ? `${error.name}: ${error.message}` : inspect(error, { depth: 0 });
  return text.slice(0, 500).replace(/[\s\p{Cc}]+/gu, ' ');
}

/** Plain data that shows as `format(value)` in `console.log` and in a string. */
export function printable<Value extends object>(value: Value, format: (value: Value) => string): Value {
  const method = { value: () => format(value) };
  return Object.defineProperties(value, { toString: method, [inspect.custom]: method });
}
