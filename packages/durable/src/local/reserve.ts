import { appendFileSync, statSync, truncateSync } from 'node:fs';

const STEP_BYTES = 64 * 1024;
const LARGEST_WRITE_BYTES = 4 * 2 ** 20;

/**
 * Makes LMDB's data file at least `bytes` long, with real disk space, or throws. Call inside a write transaction, so that
 * no commit extends the file meanwhile. LMDB takes its new pages from that space, and no other program can.
 * Returns a length that the file now has at least.
 */
export function reserveSpace(dataFile: string, bytes: number): number {
  const { size } = statSync(dataFile);
  if (size >= bytes) return size;
  let missing = Math.ceil(bytes / STEP_BYTES) * STEP_BYTES - size;
  const zeros = Buffer.alloc(Math.min(missing, LARGEST_WRITE_BYTES));
  try {
    for (; missing > 0; missing -= zeros.length) appendFileSync(dataFile, zeros.subarray(0, missing));
  } catch (error) {
    // A task that is refused must not keep the rest of the disk. Windows cannot shorten a file that is mapped.
    if (process.platform !== 'win32') truncateSync(dataFile, size);
    throw error;
  }
  return bytes;
}
