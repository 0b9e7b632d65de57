import { decode, encode, Memory, pack, unpack } from '../../src/values';

export { fingerprint } from './fingerprint.mjs';

const SIZE = 1 << 16;
const source = new Memory(new SharedArrayBuffer(SIZE));
const destination = new Memory(new SharedArrayBuffer(2 * SIZE));

export function send(packed) {
  return unpack(structuredClone(packed, { transfer: packed.transfer }));
}

/** Encodes, moves the bytes to another place, decodes them there, and then wipes both places. */
export function throughMemory(value, room = SIZE - 8) {
  const end = encode(value, source, 8, 8 + room);
  if (typeof end !== 'number') return send(end);
  destination.bytes.set(source.bytes.subarray(8, end), 64);
  const received = decode(destination, 64);
  source.bytes.fill(0xee, 8, end);
  destination.bytes.fill(0xee, 64, 64 + end);
  return received;
}

export function throughMessage(value) {
  return send(pack(value));
}

export function thrownBy(action) {
  try {
    action();
  } catch (thrown) {
    return thrown;
  }
  throw new Error('Nothing was thrown');
}
