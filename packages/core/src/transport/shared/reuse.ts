// The garbage collector does not count shared memory, so it would let that of many closed pools and dead threads pile
// up. Such memory is used again instead, for as long as it has not been collected.

const spare = new Map<number, WeakRef<SharedArrayBuffer>[]>();

/** The system gives it memory only where it is written. */
export function takeMemory(bytes: number): SharedArrayBuffer {
  const references = spare.get(bytes) ?? [];
  while (references.length > 0) {
    const buffer = references.pop()!.deref();
    if (buffer !== undefined) return buffer;
  }
  return new SharedArrayBuffer(bytes);
}

/** No thread may still use the buffer. Only its first `headerBytes` are cleared. */
export function giveBackMemory(buffer: SharedArrayBuffer, headerBytes: number): void {
  new Uint8Array(buffer, 0, headerBytes).fill(0);
  const references = spare.get(buffer.byteLength) ?? [];
  references.push(new WeakRef(buffer));
  spare.set(buffer.byteLength, references);
}
