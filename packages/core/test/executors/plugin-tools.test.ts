import { createRequire } from 'node:module';
import { checkTaskOptions, errorClassName, errorFromRecord, errorToRecord } from '@threadwright/core';
import { expect, test } from 'vitest';

test('errorClassName gives the class that a copied error had, also to the other copy of core', () => {
  class QuotaError extends RangeError {}
  const copyOf = (error) => errorFromRecord(errorToRecord(error));
  const errors = [new QuotaError(), copyOf(new QuotaError()), copyOf(new (class extends QuotaError {})())];
  expect(errors.map((error) => errorClassName(error))).toEqual(Array(3).fill('QuotaError'));
  expect(createRequire(import.meta.url)('@threadwright/core').errorClassName(errors[1])).toBe('QuotaError');
  expect(errorClassName(copyOf(new TypeError()))).toBe('TypeError');
});

test('checkTaskOptions refuses what that kind of pool would', () => {
  expect(() => checkTaskOptions({ threadKey: 1 }, { hasThreads: true })).not.toThrow();
  expect(() => checkTaskOptions({ threadKey: 1 }, { hasThreads: false })).toThrow('left out for a closure');
  expect(() => checkTaskOptions({ priority: '1' }, { hasThreads: true })).toThrow('priority must be a finite number');
});
