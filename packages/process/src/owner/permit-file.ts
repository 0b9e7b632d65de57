import { randomUUID } from 'node:crypto';
import { closeSync, ftruncateSync, openSync, readSync, unlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Permits } from '@threadwright/core';

/** Far more than the pool has out at once. */
const scratch = Buffer.allocUnsafeSlow(4096);

/**
 * Permits as the unread bytes of an empty, nameless file. A child that inherits the descriptor shares its offset, which
 * the kernel moves atomically for each read. The file is one hole, so it takes no room on the disk.
 */
export class PermitFile implements Permits {
  readonly fd: number;
  private size = 0;
  /** Set once it is closed: the permits that were left. */
  private left: number | undefined = undefined;

  /** Undefined where it is not known to work, or no file can be made. The child then gets one task at a time. */
  static open(): PermitFile | undefined {
    if (process.platform !== 'linux') return undefined;
    try {
      return new PermitFile(join(tmpdir(), `threadwright-${randomUUID()}`));
    } catch {
      return undefined;
    }
  }

  private constructor(path: string) {
    this.fd = openSync(path, 'wx+', 0o600);
    unlinkSync(path);
  }

  grant(count: number): boolean {
    if (this.left !== undefined) return false;
    try {
      ftruncateSync(this.fd, this.size + count);
    } catch {
      // A limit on the size of files.
      return false;
    }
    this.size += count;
    return true;
  }

  revoke(): number {
    const { left } = this;
    if (left === undefined) return readSync(this.fd, scratch);
    this.left = 0;
    return left;
  }

  close(): void {
    this.left = this.revoke();
    closeSync(this.fd);
  }
}
