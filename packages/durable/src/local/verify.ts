// A program that reads a whole store and prints what is wrong with it, if anything. It has a process of its own because
// LMDB trusts its file: a page that is missing or garbled ends the process that touches it.
import { messageOf } from '../errors.js';
import { openEnvironment } from './open.js';
import { DAMAGED, Tables } from './tables.js';

const FULL_DISK = /No space left|quota exceeded|File too large/;

openEnvironment(process.argv[2]!)
  .then((root) => new Tables(root).verify())
  .catch((error) => {
    // A store on a full disk can still be read, and each write to it will say why it fails.
    if (!FULL_DISK.test(messageOf(error)))
      console.log(error instanceof SyntaxError ? `${DAMAGED}: a row is garbled` : messageOf(error));
  });
