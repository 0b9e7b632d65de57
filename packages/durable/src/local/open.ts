import type { RootDatabase } from 'lmdb';

/** Each process that has the store open takes a reader's slot. LMDB's default is 126. */
export const MAX_READERS = 1_024;

export async function openEnvironment(directory: string): Promise<RootDatabase> {
  // Loaded here so that a task module which imports this package does not load LMDB into every thread.
  const { open } = await import('lmdb');
  return open({
    path: directory,
    noSubdir: false,
    maxReaders: MAX_READERS,
    // A commit then resolves after its flush, not before.
    overlappingSync: false,
    // With it, a failed commit also rejects a promise that nobody can observe.
    eventTurnBatching: false,
  });
}
