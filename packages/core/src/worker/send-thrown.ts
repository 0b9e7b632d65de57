import { inspect } from 'node:util';

/** An error may hold what this kind of thread cannot send, such as shared memory. A description then stands in for it. */
export function sendThrown(thrown: unknown, send: (error: unknown) => void): void {
  try {
    send(thrown);
  } catch (unsendable) {
    send(new Error(`This was thrown, and could not be sent as it is: ${inspect(thrown)}`, { cause: unsendable }));
  }
}
