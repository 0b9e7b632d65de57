import { expect, test } from 'vitest';
import { deserializeValue, serializeValue } from '../../src/values/codec.js';

const layoutOf = (view) => [view.constructor, view.byteOffset, view.byteLength, [...new Uint8Array(view.buffer)]];

test.each([0, 1, 2, 4, 8])(
  'views are read bit for bit from bytes at offset %i, and share nothing with them',
  (offset) => {
    const filled = (length) => Uint8Array.from({ length }, (_, index) => index + 1).buffer;
    const views = [
      new Uint8Array(filled(500)),
      new Int16Array(filled(6)),
      new BigInt64Array(filled(80)),
      new Float64Array(0),
      // A signalling NaN, which a copy by value would change.
      new Float32Array(Uint32Array.of(0x7fa00001).buffer),
      new Uint16Array(filled(8), 2),
      new Uint16Array(filled(7), 0, 3),
      new DataView(filled(3)),
    ];
    const encoded = serializeValue(views);
    const stored = new Uint8Array(offset + encoded.length).subarray(offset);
    stored.set(encoded);
    const copies = deserializeValue(stored);
    stored.fill(0);
    expect(copies.map(layoutOf)).toEqual(views.map(layoutOf));
  },
);
