import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { typeErrors, typeErrorsByLine } from '../support/type-errors.js';

test('results are inferred, and a wrong task name or input does not compile', () => {
  expect(typeErrors(new URL('./usage.ts', import.meta.url))).toBe('');
});

test('the error for each mistake says what is wrong', () => {
  const file = new URL('./mistakes.ts', import.meta.url);
  const expected = readFileSync(file, 'utf8')
    .split('\n')
    .map((line, index) => ({ line: index + 2, says: /^\/\/ says: (.*)/.exec(line)?.[1] }))
    .filter(({ says }) => says !== undefined);
  expect(expected.length).toBeGreaterThan(0);
  expect(typeErrorsByLine(file)).toEqual(
    expected.map(({ line, says }) => ({ line, text: expect.stringContaining(says) })),
  );
});
