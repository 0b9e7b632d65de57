import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Histogram } from '../src/histogram.js';

test('a percentile is within 2.2% of the exact one', () => {
  const times = fc.array(fc.double({ min: 0.001, max: 3_600_000, noNaN: true }), { minLength: 1, maxLength: 200 });
  const property = fc.property(times, fc.constantFrom(0.5, 0.99), (values, share) => {
    const histogram = new Histogram();
    for (const ms of values) histogram.add(ms);
    const exact = values.toSorted((a, b) => a - b)[Math.ceil(share * values.length) - 1];
    expect(Math.abs(histogram.percentile(share) / exact - 1)).toBeLessThan(0.022);
  });
  fc.assert(property, { seed: 1 });
});
