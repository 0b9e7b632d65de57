/** What ES2024 adds to ArrayBuffer and SharedArrayBuffer. */
export interface Resizable {
  resizable?: boolean;
  growable?: boolean;
  maxByteLength: number;
  resize(byteLength: number): void;
}

/** Whether a view has lost its bytes, because its buffer was detached or has shrunk. */
export function isOutOfBounds(view: ArrayBufferView): boolean {
  try {
    // Each of these throws on such a view: the first for a DataView, the second for a typed array.
    if (view.byteLength === 0) (view as Partial<Uint8Array>).at?.(0);
    return false;
  } catch {
    return true;
  }
}

/** No property says whether a view follows the length of its buffer, so resize the buffer for a moment and see. */
export function tracksLength(view: ArrayBufferView, buffer: ArrayBuffer & Resizable): boolean {
  const { byteLength } = view;
  const end = view.byteOffset + byteLength;
  const longer = end + ((view as Partial<Uint8Array>).BYTES_PER_ELEMENT ?? 1);
  if (longer <= buffer.byteLength) return false;
  if (longer <= buffer.maxByteLength) return whileResized(buffer, longer, () => view.byteLength > byteLength);
  // An empty view with no room to grow behaves the same either way.
  return byteLength > 0 && whileResized(buffer, end - 1, () => !isOutOfBounds(view));
}

/** Runs `action` with `buffer` at another length, then restores its length and its bytes. */
export function whileResized<Result>(buffer: ArrayBuffer & Resizable, length: number, action: () => Result): Result {
  const { byteLength } = buffer;
  const cut = new Uint8Array(buffer).slice(length);
  buffer.resize(length);
  const result = action();
  buffer.resize(byteLength);
  new Uint8Array(buffer).set(cut, byteLength - cut.length);
  return result;
}
