import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { link, mkdir, open, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { MAX_READERS } from './open.js';
import { MARKS_FILE_BYTES } from './start-marks.js';

/** 64 bytes for each reader, and a header. */
const LOCK_FILE_BYTES = MAX_READERS * 64 + 4_096;
/** Enough for the empty tables, with the largest page size in use. */
const NEW_STORE_BYTES = 256 * 1024;
/** What a system, or Node's permission model, answers when a directory may not be flushed. */
const CANNOT_FLUSH = ['EACCES', 'EPERM', 'EISDIR', 'EINVAL', 'ENOTSUP', 'EROFS', 'ERR_ACCESS_DENIED'];

/** The files of a local store. */
export class StoreDirectory {
  readonly dataFile: string;
  /** Has each consumer's socket and start marks. */
  readonly holders: string;
  /** Disk space for the start marks of a consumer that begins on a full disk. */
  readonly spareMarksFile: string;

  constructor(readonly path: string) {
    this.dataFile = join(path, 'data.mdb');
    this.holders = join(path, 'holders');
    this.spareMarksFile = join(path, 'spare.starts');
  }

  /**
   * Call before LMDB opens the directory. By itself LMDB maps a lock file that has no disk space yet, which on a full disk
   * is a SIGBUS, and can leave half a data file.
   */
  async allocate(isNew: boolean): Promise<void> {
    await mkdir(this.path, { recursive: true });
    const lockFile = join(this.path, 'lock.mdb');
    if (!existsSync(lockFile)) {
      // By a link, since closing the lock file would release every lock that this process has on it. If another process
      // was first, or the file system has no links, LMDB uses or makes the file as usual.
      await this.#withTemporaryFile(LOCK_FILE_BYTES, (file) => link(file, lockFile).catch(() => {}));
    }
    if (!existsSync(this.spareMarksFile)) {
      // The store works without a spare, which the next process to open it tries again to make.
      await writeFile(this.spareMarksFile, Buffer.alloc(MARKS_FILE_BYTES), { flag: 'wx' }).catch(() => {});
    }
    if (isNew) await this.#withTemporaryFile(NEW_STORE_BYTES, async () => {});
  }

  /** A file's own flush does not cover its name, so a power cut could otherwise lose a whole new store. */
  async flush(): Promise<void> {
    for (let path = this.path, last = ''; path !== last; last = path, path = dirname(path)) {
      try {
        const handle = await open(path, 'r');
        await handle.sync().finally(() => handle.close());
      } catch (error) {
        if (!CANNOT_FLUSH.includes((error as NodeJS.ErrnoException).code!)) throw error;
      }
    }
  }

  async #withTemporaryFile(bytes: number, use: (file: string) => Promise<void>): Promise<void> {
    const file = join(this.path, `${randomUUID()}.tmp`);
    try {
      await writeFile(file, Buffer.alloc(bytes));
      await use(file);
    } finally {
      await rm(file, { force: true });
    }
  }
}
