import { checkOption, type OptionRule } from '@threadwright/core';

export function oneOf(values: readonly unknown[]): OptionRule {
  return [`one of ${values.join(', ')}`, (value) => values.includes(value)];
}

/** Observables are lazy, so without this a wrong argument would surface far from the call that passed it. */
export function checkPool(pool: unknown, method: string): void {
  checkOption('The first argument', pool, [
    `a pool that has ${method}()`,
    (value) => typeof Object(value)[method] === 'function',
  ]);
}
