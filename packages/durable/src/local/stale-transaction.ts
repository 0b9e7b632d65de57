import type { RootDatabase } from 'lmdb';

/*
 * lmdb 3 has a race: a process that opens an environment reads the id of the last commit, and a moment later stores it
 * in the lock file, with no lock held. If another process commits in between, the next transaction starts from the state
 * before that commit, and so undoes it. Every write therefore checks first. Opening the environment again puts it right.
 */

export const STALE = Symbol('stale');

/** Call inside a write transaction. Changes nothing, if that does not follow the last commit. */
export function unlessStale<Result>(root: RootDatabase, change: () => Result): Result | typeof STALE {
  const { lastTxnId } = root.getStats() as { lastTxnId: number };
  return root.getWriteTxnId() === lastTxnId + 1 ? change() : STALE;
}
