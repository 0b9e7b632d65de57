import fc from 'fast-check';
import { expect, test } from 'vitest';
import { decode, encode, Memory, unpack } from '../../src/values';
import { anyValue } from './any-value.mjs';
import { fingerprint, throughMemory, throughMessage } from './support';

const settings = { seed: Number(process.env.SEED ?? 20270104), numRuns: Number(process.env.RUNS ?? 400) };

test('a value arrives as structuredClone delivers it', () => {
  const property = fc.property(anyValue, (sent) => {
    const expected = fingerprint(structuredClone(sent));
    expect(fingerprint(throughMemory(sent))).toEqual(expected);
    expect(fingerprint(throughMessage(sent))).toEqual(expected);
  });
  fc.assert(property, settings);
});

test('it still does once its shapes have generated code', () => {
  const property = fc.property(anyValue, (sent) => {
    for (let round = 0; round < 80; round++) throughMemory(sent);
    expect(fingerprint(throughMemory(sent))).toEqual(fingerprint(structuredClone(sent)));
  });
  fc.assert(property, { ...settings, numRuns: settings.numRuns / 2 });
});

test('it still does below the depth where recursion stops, and behind many other objects', () => {
  const property = fc.property(anyValue, fc.integer({ min: 190, max: 300 }), (inner, depth) => {
    let sent = [inner];
    for (let level = 0; level < depth; level++)
      sent = level % 2 ? [sent, 'a piece of text'] : { sent, after: new Set([level]) };
    sent = [sent, inner];
    expect(fingerprint(throughMemory(sent))).toEqual(fingerprint(structuredClone(sent)));
  });
  fc.assert(property, { ...settings, numRuns: settings.numRuns / 4 });
});

test('whatever the room, nothing is written outside it, and the bytes decode at any multiple of 8, twice', () => {
  const property = fc.property(anyValue, fc.nat(1500), (sent, room) => {
    const target = new Memory(new SharedArrayBuffer(2048));
    target.bytes.fill(0xaa);
    const result = encode(sent, target, 16, 16 + room);
    const outside = [...target.bytes.subarray(0, 16), ...target.bytes.subarray(16 + room)];
    expect(new Set(outside)).toEqual(new Set([0xaa]));

    const expected = fingerprint(structuredClone(sent));
    const bytes = typeof result === 'number' ? target.bytes.subarray(16, result) : Buffer.from(result.bytes, 'latin1');
    const elsewhere = new Memory(new SharedArrayBuffer(8 * bytes.length + 40));
    elsewhere.bytes.set(bytes, 40);
    expect(fingerprint(decode(elsewhere, 40))).toEqual(expected);
    expect(fingerprint(decode(elsewhere, 40))).toEqual(expected);

    // Messages from a child process deliver bytes at any offset of a larger buffer.
    const misaligned = new Uint8Array(bytes.length + 3).subarray(3);
    misaligned.set(bytes);
    expect(fingerprint(unpack({ bytes: misaligned }))).toEqual(expected);
  });
  fc.assert(property, settings);
});
