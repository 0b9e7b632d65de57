// Host objects are those whose state only the runtime can see, such as a Blob, a key or a port.

import { Blob } from 'node:buffer';
import threads from 'node:worker_threads';
import { getOwnPropertySymbols, getPrototypeOf, isProxy } from './built-ins.js';

/** What may be listed in `transfer`. */
export type Transferable = threads.TransferListItem | ReadableStream | WritableStream | TransformStream;

const { MessageChannel, MessagePort, receiveMessageOnPort } = threads;

/** Undefined on Node 20, where a message copies a marked buffer instead of detaching it. */
export const { isMarkedAsUntransferable } = threads as { isMarkedAsUntransferable?: (object: object) => boolean };

let channel: threads.MessageChannel | undefined;

/** `structuredClone`, without the global, which a test sandbox may lack and a polyfill may have replaced. */
export function cloneByHost<Value>(value: Value, transfer?: Transferable[]): Value {
  channel ??= new MessageChannel();
  channel.port1.postMessage(value, transfer as threads.TransferListItem[]);
  return receiveMessageOnPort(channel.port2)!.message;
}

/** Whether `holder` has the method by which one of Node's own classes is cloned, or is transferred. */
export function hasMessagingMethod(holder: object, method: 'clone' | 'transfer'): boolean {
  return getOwnPropertySymbols(holder).some((symbol) => symbol.description === `messaging_${method}_symbol`);
}

/** Whether `object` is of a class that can be transferred. Node 20 also accepts, and copies, what it can only clone. */
export function isOfTransferableClass(object: object): boolean {
  for (let holder = object; holder !== null && !isProxy(holder); holder = getPrototypeOf(holder)) {
    if (holder === MessagePort.prototype || hasMessagingMethod(holder, 'transfer')) return true;
  }
  return false;
}

/** An estimate for the part of any host object that lies outside the heap. */
const HANDLE_BYTES = 1024;

/** The memory that a result of `cloneByHost` keeps alive, as far as Node tells. */
export function bytesHeldBy(clone: object): number {
  if (clone instanceof Blob) return HANDLE_BYTES + clone.size;
  // A secret KeyObject, a secret CryptoKey and an X509Certificate. Testing their classes would load node:crypto.
  const sized = clone as { symmetricKeySize?: number; algorithm?: { length?: number }; raw?: Uint8Array };
  return HANDLE_BYTES + (sized.symmetricKeySize ?? sized.raw?.length ?? (sized.algorithm?.length ?? 0) >>> 3);
}
