import type { Database } from './database.js';
import { Holder } from './holder.js';

/** Puts the tasks of dead processes back in line, counting an attempt against those that had started. */
export async function reclaimFromTheDead(database: Database, ownId: string): Promise<void> {
  const leases = await database.read((tables) => tables.leases());
  // A restored backup has leases without files, and an idle holder has files without leases.
  const ids = new Set([...leases.map((lease) => lease.holder), ...(await Holder.idsIn(database.holdersDirectory))]);
  ids.delete(ownId);
  for (const id of ids) {
    const holder = new Holder(database.holdersDirectory, id);
    if (await holder.isAlive()) continue;
    const started = await holder.readStarts();
    await database.write((tables) => tables.reclaim(id, started));
    // Only now, so that a rival who finds no marks also finds no leases.
    await holder.removeFiles();
  }
}
