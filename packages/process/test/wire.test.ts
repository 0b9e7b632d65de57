import { isDeepStrictEqual } from 'node:util';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { BULK_BYTES } from '../src/wire/format.js';
import { MessageReader } from '../src/wire/message-reader.js';
import { MessageWriter } from '../src/wire/message-writer.js';

const length = fc.constantFrom(0, 1, 100, BULK_BYTES / 2, BULK_BYTES - 1, BULK_BYTES, 5 * BULK_BYTES);
const bytes = fc.tuple(length, fc.uint8Array({ minLength: 1 })).map(([size, fill]) => Buffer.alloc(size, fill));
const { message } = fc.letrec((tie) => ({
  message: fc.oneof(
    { depthSize: 'small' },
    fc.constantFrom(undefined, null, true, false),
    fc.double(),
    fc.tuple(length, fc.constantFrom('a', 'ÿ', '\ud800', '語')).map(([size, letter]) => letter.repeat(size)),
    bytes,
    bytes.map((data) => new Uint8Array(data).buffer),
    fc.array(tie('message')),
    fc.dictionary(fc.constantFrom('type', 'value', 'é'), tie('message'), { noNullPrototype: true }),
  ),
}));

test('messages survive any split into chunks, and a refused one leaves no trace', () => {
  const sizes = fc.array(fc.constantFrom(1, 2, 5, 7, 1000, 70_000), { minLength: 1 }).map((some) => [...some, 4096]);
  const property = fc.property(fc.array(message), sizes, (messages, chunkSizes) => {
    const writer = new MessageWriter();
    const stream = Buffer.concat(
      messages.flatMap((sent) => {
        expect(() => writer.encode([sent, new SharedArrayBuffer(1)])).toThrow('cannot be sent');
        return writer.encode(sent);
      }),
    );
    const reader = new MessageReader();
    const reused = Buffer.alloc(70_000);
    const received = [];
    for (let start = 0, turn = 0; start < stream.length; turn++) {
      const copied = stream.copy(reused, 0, start, start + chunkSizes[turn % chunkSizes.length]);
      received.push(...reader.read(reused, copied));
      reused.fill(255, 0, copied);
      start += copied;
    }
    return isDeepStrictEqual(received, messages);
  });
  fc.assert(property, { seed: 3, numRuns: 200 });
});
