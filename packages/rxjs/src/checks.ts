import { inspect } from 'node:util';

export function invalid(what: string, value: unknown, allowed: string): TypeError {
  return new TypeError(`${what} must be ${allowed}, but is ${inspect(value, { depth: 0 })}`);
}

/** Observables are lazy, so without this a wrong argument would surface far from the call that passed it. */
export function checkPool(pool: unknown, method: string): void {
  if (typeof (pool as Record<string, unknown> | undefined)?.[method] !== 'function') {
    throw invalid('The first argument', pool, `a pool that has ${method}()`);
  }
}
