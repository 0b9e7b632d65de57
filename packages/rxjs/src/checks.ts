import { checkOption } from '@threadwright/core';

/** Observables are lazy, so without this a wrong argument would surface far from the call that passed it. */
export function checkPool(pool: unknown, method: string): void {
  checkOption('The first argument', pool, [
    `a pool that has ${method}()`,
    (value) => typeof Object(value)[method] === 'function',
  ]);
}
