import fc from 'fast-check';
import { expect, test } from 'vitest';
import { RECORDS, REPLIES, THREAD_BYTES } from '../../src/transport/layout.js';
import { RETURNED, STARTED } from '../../src/transport/protocol.js';
import { emptyRing, RecordReader } from '../../src/transport/shared/record-reader.js';
import { RecordWriter } from '../../src/transport/shared/record-writer.js';
import { encode } from '../../src/values/index.js';

function makeRing(ring) {
  const memory = new SharedArrayBuffer(THREAD_BYTES);
  emptyRing(new Int32Array(memory), ring);
  return { reader: new RecordReader(memory, ring), writer: new RecordWriter(memory, ring) };
}

test('records come out as they went in, however far the reader lags, and an empty ring always has room', () => {
  const step = fc.record({
    writes: fc.constantFrom(1, 7, 300, 20_000),
    length: fc.constantFrom(0, 50, 3000, 70_000, 200_000),
    reads: fc.constantFrom(0, 1, 40, Infinity),
  });
  const property = fc.property(fc.constantFrom(RECORDS, REPLIES), fc.array(step, { maxLength: 25 }), (ring, steps) => {
    const { reader, writer } = makeRing(ring);
    const expected = [];
    let read = 0;
    for (const { writes, length, reads } of [...steps, { writes: 0, length: 0, reads: Infinity }]) {
      for (let left = Math.min(writes, Math.ceil(1e6 / (length + 1))); left > 0 && writer.hasRoom(3); left--) {
        const text = String(expected.length % 10).repeat(length);
        const limit = writer.valueLimit();
        const end = encode(text, writer.memory, writer.valueStart, limit);
        const fits = typeof end === 'number';
        writer.commit(fits ? RETURNED : STARTED, expected.length, 0, 0, 0, fits ? end : writer.valueStart);
        expected.push(fits ? text : undefined);
      }
      for (let left = reads; left > 0 && reader.refresh(); left--, read++) {
        const value = reader.kind === RETURNED ? reader.value() : undefined;
        if (reader.id !== read || value !== expected[read]) throw new Error(`Record ${read} is damaged`);
        reader.advance();
      }
      reader.release();
      if (read === expected.length) expect(writer.hasRoom(3)).toBe(true);
    }
    expect(read).toBe(expected.length);
  });
  fc.assert(property, { seed: 20270104, numRuns: 80 });
});

test('one value that had to go by message does not send those after it the same way', () => {
  const { reader, writer } = makeRing(RECORDS);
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
