import type { DatabaseOptions } from 'lmdb';

/** Puts back what a `toJSON` replaced. */
function original(this: Record<string, unknown>, key: string): unknown {
  return this[key];
}

/** Ignores a `toJSON` that a library has put on the prototype of arrays or objects, which would replace the row. */
export function jsonOf(row: unknown): string {
  // A replacer slows `stringify` down, so it is passed only when needed.
  return JSON.stringify(row, 'toJSON' in Array.prototype ? original : undefined);
}

/** Stores the same bytes as lmdb's `json` encoding. lmdb documents the `encoder` option, but its types leave it out. */
export const JSON_ROWS: DatabaseOptions & { encoder: object } = {
  encoder: {
    encode: jsonOf,
    // lmdb passes a buffer that it reuses, with `length` set to that of the row.
    decode: (bytes: Buffer): unknown => JSON.parse(bytes.toString('utf8', 0, bytes.length)),
  },
};
