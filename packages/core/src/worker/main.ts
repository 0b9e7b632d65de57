import type { OwnerConnection } from '../api/thread-factory.js';
import type { OwnerMail, StartMail } from '../channel/mail.js';
import { importThrough } from './load.js';
import { Thread } from './thread.js';

/** The entry of the script that every thread evaluates. The build bundles it into `ThreadRequest.source`. */
export function main(connection: OwnerConnection): void {
  // Node defines these for evaluated scripts, and they would make an ES module take itself for CommonJS.
  for (const name of ['require', 'module', 'exports', '__filename', '__dirname'])
    Reflect.deleteProperty(globalThis, name);
  if (connection.importModule !== undefined) importThrough(connection.importModule);
  let thread: Thread | undefined;
  connection.listen((mail) => {
    if (thread !== undefined) thread.receive(mail as OwnerMail);
    else {
      thread = new Thread(mail as StartMail, connection);
      void thread.live();
    }
  });
}
