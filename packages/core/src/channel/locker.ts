import { MessageChannel, type Transferable as Movable, receiveMessageOnPort } from 'node:worker_threads';
import { neutralScope } from '../platform/clock.js';
import { type PackedValue, sendOwned, type Transferable } from '../values/index.js';

/** Below this, the collections are too rare to pay for a locker. */
const SMALLEST_BYTES = 32 * 1024 * 1024;
const MOST_IDLE_CHANNELS = 8;

const idleChannels: MessageChannel[] = [];

/**
 * Keeps a queued task's large transferred buffers in a message that nobody has read yet. V8 does not count those
 * against this thread, where it would collect the whole heap each time that they grew by 64 MiB.
 */
export class Locker {
  private readonly channel = idleChannels.pop() ?? neutralScope.runInAsyncScope(() => new MessageChannel());

  static suits({ size, attachments }: PackedValue): boolean {
    return size >= SMALLEST_BYTES && attachments?.every((item) => item instanceof ArrayBuffer) === true;
  }

  /** Detaches the objects in `transfer`, as `takeOwnership` does. */
  constructor(parcel: PackedValue, transfer: readonly Transferable[]) {
    sendOwned(parcel, transfer, () => this.channel.port1.postMessage(parcel, parcel.transfer as Movable[]));
  }

  /** Call this once. */
  open(): PackedValue {
    const { channel } = this;
    const parcel: PackedValue = receiveMessageOnPort(channel.port2)!.message;
    if (idleChannels.length < MOST_IDLE_CHANNELS) idleChannels.push(channel);
    else channel.port1.close();
    return parcel;
  }
}
