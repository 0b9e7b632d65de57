import type { OwnerConnection } from '../api/thread-factory.js';
import { importThrough } from '../platform/load-module.js';
import { removeScriptGlobals } from '../platform/thread-process.js';
import type { OwnerMessage, StartMessage } from '../transport/protocol.js';
import { Thread } from './thread.js';

/** The entry of the script that every thread evaluates. The build bundles it into `ThreadRequest.source`. */
export function main(connection: OwnerConnection): void {
  if (connection.inline === undefined) removeScriptGlobals();
  if (connection.importModule !== undefined) importThrough(connection.importModule);
  let thread: Thread | undefined;
  connection.listen((message) => {
    if (thread !== undefined) thread.link.receive(message as OwnerMessage);
    else {
      thread = new Thread(message as StartMessage, connection);
      void thread.live();
    }
  });
}
