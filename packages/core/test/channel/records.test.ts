import fc from 'fast-check';
import { expect, test } from 'vitest';
import { DESK_BYTES, RETURNED, STARTED } from '../../src/channel/layout.js';
import { RecordReader } from '../../src/channel/record-reader.js';
import { RecordWriter } from '../../src/channel/record-writer.js';
import { encode } from '../../src/values/index.js';

test('records come out as they went in, however far the reader lags, and an empty ring always has room', () => {
  const step = fc.record({
    writes: fc.constantFrom(1, 7, 300, 20_000),
    length: fc.constantFrom(0, 50, 3000, 70_000, 200_000),
    reads: fc.constantFrom(0, 1, 40, Infinity),
  });
  const property = fc.property(fc.array(step, { maxLength: 25 }), (steps) => {
    const desk = new SharedArrayBuffer(DESK_BYTES);
    const reader = new RecordReader(desk);
    const writer = new RecordWriter(desk);
    const expected = [];
    let read = 0;
    for (const { writes, length, reads } of [...steps, { writes: 0, length: 0, reads: Infinity }]) {
      for (let left = Math.min(writes, Math.ceil(1e6 / (length + 1))); left > 0 && writer.hasRoomForTask(); left--) {
        const text = String(expected.length % 10).repeat(length);
        const limit = writer.valueLimit();
        const end = encode(text, writer.memory, writer.valueStart, limit);
        const fits = typeof end === 'number';
        writer.commit(fits ? RETURNED : STARTED, expected.length, 0, 0, 0, fits ? end : writer.valueStart);
        expected.push(fits ? text : undefined);
      }
      for (let left = reads; left > 0 && reader.refresh(); left--, read++) {
        const value = reader.kind === RETURNED ? reader.value() : undefined;
        if (reader.position !== read || value !== expected[read]) throw new Error(`Record ${read} is damaged`);
        reader.advance();
      }
      reader.release();
      if (read === expected.length) expect(writer.hasRoomForTask()).toBe(true);
    }
    expect(read).toBe(expected.length);
  });
  fc.assert(property, { seed: 20270104, numRuns: 80 });
});

test('one value that had to go by mail does not send those after it the same way', () => {
  const desk = new SharedArrayBuffer(DESK_BYTES);
  const reader = new RecordReader(desk);
  const writer = new RecordWriter(desk);
  function fitsInRing(length) {
    const limit = writer.valueLimit();
    const end = encode('x'.repeat(length), writer.memory, writer.valueStart, limit);
    const fits = typeof end === 'number';
    writer.commit(RETURNED, 0, 0, 0, 0, fits ? end : writer.valueStart);
    if (!fits) writer.expect(end.size);
    while (reader.refresh()) reader.advance();
    reader.release();
    return fits;
  }
  // These take the writer back to the start of the ring, with little room before where the reader was.
  for (let count = 0; count < 140; count++) fitsInRing(1000);
  expect([200_000, 200_000, 200_000].map(fitsInRing)).toEqual([false, true, true]);
});
