import { expect, test } from 'vitest';
import { typeErrors } from '../support/type-errors.js';

test('results are inferred, and a wrong task name or input does not compile', () => {
  expect(typeErrors(new URL('./usage.ts', import.meta.url))).toBe('');
});
