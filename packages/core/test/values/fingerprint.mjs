import { types } from 'node:util';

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
      const { enumerable, configurable, writable = true } = Object.getOwnPropertyDescriptor(object, key);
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
