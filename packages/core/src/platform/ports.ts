import { MessageChannel, type MessagePort, receiveMessageOnPort, type Transferable } from 'node:worker_threads';

export { MessageChannel, type MessagePort, type Transferable };

/** The port's oldest message, without waiting for the event loop to bring it. */
export function takeMessage<Message>(port: MessagePort): Message | undefined {
  return receiveMessageOnPort(port)?.message;
}

export function postMessage(port: MessagePort, message: unknown, transfer: readonly unknown[] | undefined): void {
  port.postMessage(message, transfer as Transferable[] | undefined);
}
