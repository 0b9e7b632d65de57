// A program that reads a whole store and prints what is wrong with it, if anything. It has a process of its own because
// LMDB trusts its file: a page that is missing or garbled ends the process that touches it.
import { messageOf } from '../errors.js';
import { StoreDirectory } from './directory.js';
import { openEnvironment } from './open.js';
import { STALE, unlessStale } from './stale-transaction.js';
import { DAMAGED, isFullDisk } from './store-error.js';
import { Tables } from './tables.js';

async function verify({ path, dataFile }: StoreDirectory): Promise<void> {
  for (;;) {
    const root = await openEnvironment(path);
    const inOrder = <Result>(change: () => Result) => root.transactionSync(() => unlessStale(root, change));
    const tables = inOrder(() => new Tables(root, dataFile));
    if (tables !== STALE) {
      tables.verify();
      if (inOrder(() => tables.touch()) !== STALE) return;
    }
    await root.close();
  }
}

verify(new StoreDirectory(process.argv[2]!)).catch((error) => {
  // A store on a full disk can still be read, and each write to it will say why it fails.
  if (!isFullDisk(error)) console.log(error instanceof SyntaxError ? `${DAMAGED}: a row is garbled` : messageOf(error));
});
