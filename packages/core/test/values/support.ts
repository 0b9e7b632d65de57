import { types } from 'node:util';
import { decode, encode, Memory, pack, unpack } from '../../src/values';

const SIZE = 1 << 16;
const source = new Memory(new SharedArrayBuffer(SIZE));
const destination = new Memory(new SharedArrayBuffer(2 * SIZE));

export function send(parcel) {
  return unpack(structuredClone(parcel, { transfer: parcel.transfer }));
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

export function throughParcel(value) {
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

/** Everything that can be observed of a value, as lines: stricter than `toStrictEqual` about order and identity. */
export function fingerprint(root) {
  const numbers = new Map();
  const name = (value) => {
    if (typeof value !== 'object' || value === null) {
      return `${typeof value} ${Object.is(value, -0) ? '-0' : JSON.stringify(String(value))}`;
    }
    if (!numbers.has(value)) numbers.set(value, numbers.size);
    return `#${numbers.get(value)}`;
  };
  const lines = [name(root)];
  for (const [object, number] of numbers) {
    lines.push(`#${number} ${Object.getPrototypeOf(object)?.constructor.name} ${internals(object).map(name)}`);
    if (ArrayBuffer.isView(object)) continue;
    for (const key of Reflect.ownKeys(object)) {
      const { enumerable, configurable, writable = true } = Object.getOwnPropertyDescriptor(object, key)!;
      lines.push(`  ${name(key)} ${name(object[key])} ${enumerable} ${configurable} ${writable}`);
    }
  }
  return lines;
}

function internals(object) {
  if (types.isMap(object)) return [...object].flat();
  if (types.isSet(object)) return [...object];
  if (types.isDate(object)) return [object.getTime()];
  if (types.isRegExp(object)) return [object.source, object.flags];
  if (types.isBoxedPrimitive(object)) return [object.valueOf()];
  if (ArrayBuffer.isView(object)) return [object.buffer, object.byteOffset, object.byteLength];
  if (types.isArrayBuffer(object)) return [Buffer.from(object).toString('hex'), object.resizable, object.maxByteLength];
  return [];
}
