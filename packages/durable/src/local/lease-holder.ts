import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, realpathSync } from 'node:fs';
import { mkdir, readdir, readFile, rename, rm, writeFile } from 'node:fs/promises';
import { connect, createServer, type Server } from 'node:net';
import { basename, join } from 'node:path';
import type { StoreDirectory } from './directory.js';
import { ownIdentity, processState } from './process-identity.js';
import { isMarked, MARKS_FILE_BYTES } from './start-marks.js';
import type { Lease } from './tables.js';

/** macOS's limit, which is the lowest. */
const MAX_SOCKET_PATH = 103;
const MARKS = '.starts';

/**
 * A consumer as other processes see it: an id that names its process, a socket, and a file of start marks.
 *
 * It is alive if its socket accepts a connection, which the kernel does even for a process that is busy or suspended, or
 * else if its process still runs. The socket alone would not do: its file can be deleted or be in a private /tmp, and
 * macOS refuses connections when the accept queue is full.
 */
export class LeaseHolder {
  readonly marksFile: string;
  readonly #directory: StoreDirectory;
  readonly #address: string;
  /** Exists if the consumer stopped with leases left, while its process went on. */
  readonly #stoppedFile: string;
  #server: Server | undefined;

  constructor(
    directory: StoreDirectory,
    /** A random part, then a dot and the process's identity. Layout 1 also allows the random part alone. */
    readonly id: string,
  ) {
    this.#directory = directory;
    this.marksFile = join(directory.holders, id + MARKS);
    this.#stoppedFile = join(directory.holders, `${id}.stopped`);
    const beside = join(realpathSync(directory.holders), `${id}.sock`);
    if (process.platform === 'win32') this.#address = `\\\\.\\pipe\\threadwright-${id}`;
    // Not os.tmpdir(), which processes need not agree on.
    else this.#address = Buffer.byteLength(beside) > MAX_SOCKET_PATH ? `/tmp/threadwright-${id}.sock` : beside;
  }

  static async idsIn({ holders }: StoreDirectory): Promise<string[]> {
    // A cleaner of old files may have removed it.
    if (!existsSync(holders)) await mkdir(holders).catch((error) => error.code === 'EEXIST' || Promise.reject(error));
    return (await readdir(holders)).filter((name) => name.endsWith(MARKS)).map((name) => basename(name, MARKS));
  }

  /** Makes a holder for this process. It listens first, so that one which others can find is never taken for dead. */
  static async register(directory: StoreDirectory): Promise<LeaseHolder> {
    const holder = new LeaseHolder(directory, `${randomBytes(4).toString('hex')}.${await ownIdentity()}`);
    const server = createServer((socket) => socket.destroy()).unref();
    holder.#server = server;
    try {
      // Under node:cluster, a socket that is not exclusive belongs to the primary.
      await once(server.listen({ path: holder.#address, exclusive: true, writableAll: true }), 'listening');
      await holder.#allocateMarks();
      return holder;
    } catch (error) {
      server.close();
      await rm(holder.marksFile, { force: true });
      throw error;
    }
  }

  /** From now on, others take back any lease that is left, for which they need the marks. */
  async unregister(hasLeases: boolean): Promise<void> {
    this.#server?.close();
    await (hasLeases ? writeFile(this.#stoppedFile, '') : this.removeFiles());
  }

  async isAlive(): Promise<boolean> {
    const failure = await this.#connect();
    // Anything else, such as a full accept queue on Linux, is no sign of death.
    if (failure !== 'ECONNREFUSED' && failure !== 'ENOENT') return true;
    const [, identity] = this.id.split('.');
    // A named pipe has no file to lose.
    if (!identity || process.platform === 'win32' || existsSync(this.#stoppedFile)) return false;
    const state = await processState(identity);
    if (state !== 'pid-in-use') return state === 'running';
    // Linux refuses a connection only if nobody listens.
    return !(failure === 'ECONNREFUSED' && process.platform === 'linux');
  }

  /** Tells which of a dead holder's leases had started. */
  async readStarts(): Promise<(lease: Lease) => boolean> {
    const marks = (await readFile(this.marksFile).catch(ignoreMissing)) ?? Buffer.alloc(0);
    return (lease) => isMarked(marks, lease);
  }

  /** Call once it has no leases. */
  async removeFiles(): Promise<void> {
    // One in /tmp may be another user's, or outside what the permission model allows. Left there, it does no harm.
    if (process.platform !== 'win32') await rm(this.#address, { force: true }).catch(() => {});
    await rename(this.marksFile, this.#directory.spareMarksFile).catch(ignoreMissing);
    await rm(this.#stoppedFile, { force: true });
  }

  /** Allocated now, so that a disk which fills later cannot fail a mark. */
  async #allocateMarks(): Promise<void> {
    const zeros = Buffer.alloc(MARKS_FILE_BYTES);
    try {
      await writeFile(this.marksFile, zeros);
    } catch (error) {
      await rename(this.#directory.spareMarksFile, this.marksFile).catch(() => Promise.reject(error));
      await writeFile(this.marksFile, zeros, { flag: 'r+' });
    }
  }

  /** Resolves to the code of the error, if there is one. */
  async #connect(): Promise<string | undefined> {
    const socket = connect(this.#address);
    try {
      await once(socket, 'connect');
      return undefined;
    } catch (error) {
      return (error as NodeJS.ErrnoException).code;
    } finally {
      socket.destroy();
    }
  }
}

function ignoreMissing(error: NodeJS.ErrnoException): undefined {
  if (error.code !== 'ENOENT') throw error;
}
