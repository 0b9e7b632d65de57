// A program that reads a whole store and prints what is wrong with it, if anything. It has a process of its own because
// LMDB trusts its file: a page that is missing or garbled ends the process that touches it.
import { messageOf } from '../errors.js';
import { openEnvironment } from './open.js';
import { REWOUND, unlessRewound } from './rewind.js';
import { DAMAGED, Tables } from './tables.js';

const FULL_DISK = /No space left|quota exceeded|File too large/;

async function verify(directory: string): Promise<void> {
  for (;;) {
    const root = await openEnvironment(directory);
    const inOrder = <Result>(change: () => Result) => root.transactionSync(() => unlessRewound(root, change));
    const tables = inOrder(() => new Tables(root));
    if (tables !== REWOUND) {
      tables.verify();
      if (inOrder(() => tables.touch()) !== REWOUND) return;
    }
    await root.close();
  }
}

verify(process.argv[2]!).catch((error) => {
  // A store on a full disk can still be read, and each write to it will say why it fails.
  if (!FULL_DISK.test(messageOf(error)))
    console.log(error instanceof SyntaxError ? `${DAMAGED}: a row is garbled` : messageOf(error));
});
