import type { Database } from './database.js';
import { LeaseHolder } from './lease-holder.js';

/** Makes the tasks of dead processes wait again, counting an attempt against those that had started. */
export async function reclaimLeases(database: Database, ownId: string | undefined): Promise<void> {
  const leases = await database.read((tables) => tables.leases());
  // A restored backup has leases without files, and an idle holder has files without leases.
  const ids = new Set([...leases.map((lease) => lease.holder), ...(await LeaseHolder.idsIn(database.directory))]);
  for (const id of ids) {
    if (id === ownId) continue;
    const holder = new LeaseHolder(database.directory, id);
    if (await holder.isAlive()) continue;
    const started = await holder.readStarts();
    await database.write((tables) => tables.reclaim(id, started));
    // Only now, so that another process which finds no marks also finds no leases.
    await holder.removeFiles();
  }
}
