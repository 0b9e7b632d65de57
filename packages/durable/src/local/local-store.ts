import { resolve } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { inspect } from 'node:util';
import type { BacklogStore } from '../store.js';
import { Database } from './database.js';
import { DeadLetterChanges } from './dead-letter-changes.js';
import { threadModule } from './files.js';
import { LocalSubscription } from './subscription.js';
import type { Tables } from './tables.js';

/** A store in a directory on this machine, which is created if need be. Any number of processes can share it. */
export function localStore(path: string | URL): BacklogStore {
  if (!(path instanceof URL) && (typeof path !== 'string' || path === '')) {
    throw new TypeError(`localStore needs the path or file URL of a directory, but got ${inspect(path)}`);
  }
  const database = new Database(path instanceof URL || path.startsWith('file:') ? fileURLToPath(path) : resolve(path));
  const subscriptions = new Set<LocalSubscription>();

  async function writeAndWake<Result>(change: (tables: Tables) => Result): Promise<Result> {
    const result = await database.write(change);
    for (const subscription of subscriptions) subscription.wake();
    return result;
  }

  /** LMDB reads without I/O, so a loop that awaits only this would keep the event loop from everything else. */
  async function readNextTurn<Result>(query: (tables: Tables) => Result): Promise<Result> {
    await nextTurn();
    return database.read(query);
  }

  const deadLetterChanges = new DeadLetterChanges(writeAndWake);

  return {
    thread: { module: threadModule() },
    add: (tasks) => writeAndWake((tables) => tables.add(tasks)),
    consume(consumer) {
      const subscription = new LocalSubscription(database, consumer);
      subscriptions.add(subscription);
      return { stop: () => subscription.stop().finally(() => subscriptions.delete(subscription)) };
    },
    size: () => readNextTurn((tables) => tables.size()),
    deadLetters: (offset, limit) => readNextTurn((tables) => tables.deadLetters(offset, limit)),
    retryDeadLetter: (id) => deadLetterChanges.make(id, 'retry'),
    removeDeadLetter: (id) => deadLetterChanges.make(id, 'remove'),
    close: () => database.close(),
  };
}
