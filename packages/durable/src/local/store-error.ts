import { BacklogStoreError, messageOf } from '../errors.js';

export const DAMAGED = 'it is damaged';
/** LMDB reports a write that was cut short as an input/output error. */
const FULL_DISK = /No space left|quota exceeded|File too large|Input\/output error|EDQUOT/i;

const FLAG_OF_PERMISSION: Record<string, string> = {
  FileSystemRead: '--allow-fs-read',
  FileSystemWrite: '--allow-fs-write',
  ChildProcess: '--allow-child-process',
  Net: '--allow-net',
};

type Action = 'opened' | 'read' | 'written' | 'consumed';

export const isFullDisk = (error: unknown): boolean => FULL_DISK.test(messageOf(error));

/** The flag that Node's permission model wanted, if it caused the error. Node 20's own message does not say. */
function missingFlag(error: unknown): string | undefined {
  const { code, permission = '', resource } = error as { code?: string; permission?: string; resource?: string };
  if (code === 'ERR_DLOPEN_DISABLED') return '--allow-addons';
  if (code !== 'ERR_ACCESS_DENIED') return undefined;
  const flag = FLAG_OF_PERMISSION[permission];
  return flag?.startsWith('--allow-fs') && resource ? `${flag}=${resource}` : flag;
}

const lastingErrors = new WeakSet<object>();

/** True for a failure that trying again is not expected to mend. */
export const isLasting = (error: unknown): boolean => lastingErrors.has(error as object);

export async function storeError(directory: string, action: Action, error: unknown): Promise<Error> {
  if (error instanceof BacklogStoreError) return error;
  // LMDB gives the reason for a failed commit as a second, rejected promise.
  const cause = (await (error as { commitError?: Promise<never> }).commitError?.catch((reason) => reason)) ?? error;
  const flag = missingFlag(cause);
  let reason = messageOf(cause);
  if (flag) reason = `Node's permission model needs ${flag}`;
  else if (/MDB_(CORRUPTED|INVALID|PAGE_NOTFOUND|BAD_TXN|INCOMPATIBLE)/.test(reason)) reason = `${DAMAGED}: ${reason}`;
  else if (cause instanceof SyntaxError) reason = `${DAMAGED}: a row is garbled`;
  else if (isFullDisk(cause)) reason = `the disk is full or failing: ${reason}`;
  const explained = new BacklogStoreError(`The backlog at ${directory} cannot be ${action}: ${reason}`, { cause });
  if (flag || reason.startsWith(DAMAGED) || (action === 'opened' && !isFullDisk(cause))) lastingErrors.add(explained);
  return explained;
}
