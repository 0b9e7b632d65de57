import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { realpathSync } from 'node:fs';
import { readdir, readFile, rm, writeFile } from 'node:fs/promises';
import { connect, createServer, type Server } from 'node:net';
import { basename, join } from 'node:path';
import { isMarked } from './start-marks.js';
import type { Lease } from './tables.js';

/** macOS's limit, which is the lowest. */
const MAX_SOCKET_PATH = 103;
const MARKS = '.starts';

/**
 * A consumer as other processes see it: a socket that shows it to be alive, and a file of start marks.
 *
 * The kernel accepts a connection for a process that is busy or suspended, and refuses from the moment that it dies.
 * A heartbeat would be late in one case and wrong in the other, and a process id can be reused.
 */
export class Holder {
  readonly marksFile: string;
  readonly #address: string;
  #server: Server | undefined;

  constructor(
    directory: string,
    readonly id = randomBytes(8).toString('hex'),
  ) {
    this.marksFile = join(directory, id + MARKS);
    const beside = join(realpathSync(directory), `${id}.sock`);
    if (process.platform === 'win32') this.#address = `\\\\.\\pipe\\threadwright-${id}`;
    // Not os.tmpdir(), which processes need not agree on.
    else this.#address = Buffer.byteLength(beside) > MAX_SOCKET_PATH ? `/tmp/threadwright-${id}.sock` : beside;
  }

  static async idsIn(directory: string): Promise<string[]> {
    return (await readdir(directory)).filter((name) => name.endsWith(MARKS)).map((name) => basename(name, MARKS));
  }

  /** Listens first, so that a holder which others can find is never taken for dead. */
  async register(): Promise<void> {
    this.#server = createServer((socket) => socket.destroy()).unref();
    try {
      // Under node:cluster, a socket that is not exclusive belongs to the primary.
      await once(this.#server.listen({ path: this.#address, exclusive: true, writableAll: true }), 'listening');
      // Allocated now, so that a disk which fills later cannot fail a mark.
      await writeFile(this.marksFile, Buffer.alloc(16_384));
    } catch (error) {
      this.resign();
      throw error;
    }
  }

  /** From now on, others take back any lease that is left. */
  resign(): void {
    this.#server?.close();
  }

  async isAlive(): Promise<boolean> {
    const socket = connect(this.#address);
    try {
      await once(socket, 'connect');
      return true;
    } catch (error) {
      // Anything else, such as a full accept queue, is no proof of death.
      return !['ECONNREFUSED', 'ENOENT'].includes((error as NodeJS.ErrnoException).code!);
    } finally {
      socket.destroy();
    }
  }

  /** Tells which of a dead holder's leases had started. */
  async readStarts(): Promise<(lease: Lease) => boolean> {
    const marks = await readFile(this.marksFile).catch((error: NodeJS.ErrnoException) => {
      if (error.code !== 'ENOENT') throw error;
      return Buffer.alloc(0);
    });
    return (lease) => isMarked(marks, lease);
  }

  /** Call once it has no leases. */
  async removeFiles(): Promise<void> {
    if (process.platform !== 'win32') await rm(this.#address, { force: true });
    await rm(this.marksFile, { force: true });
  }
}
