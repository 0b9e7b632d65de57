import { inNeutralContext } from '../platform/async-context.js';
import { isArrayBuffer } from '../platform/built-ins.js';
import { MessageChannel, postMessage, takeMessage } from '../platform/ports.js';
import { type PackedValue, sendOwned, type Transferable } from '../values/index.js';

const SMALLEST_BYTES = 32 * 1024 * 1024;
const MOST_SPARE_CHANNELS = 8;

const spareChannels: MessageChannel[] = [];

/**
 * A queued input with very large transferred buffers, kept as an unread message. V8 collects the whole heap whenever the
 * buffers in it have grown by 64 MiB, and does not count those in a message. The benchmark's `transfer-64m` row pays for it.
 */
export class PostedInput {
  private readonly channel = spareChannels.pop() ?? inNeutralContext(() => new MessageChannel());

  static suits({ size, attachments }: PackedValue): boolean {
    return size >= SMALLEST_BYTES && attachments?.every(isArrayBuffer) === true;
  }

  /** Detaches the objects in `transfer`. */
  constructor(input: PackedValue, transfer: readonly Transferable[]) {
    sendOwned(input, transfer, () => postMessage(this.channel.port1, input, input.transfer));
  }

  /** Call this once. */
  take(): PackedValue {
    const { channel } = this;
    const input = takeMessage<PackedValue>(channel.port2)!;
    if (spareChannels.length < MOST_SPARE_CHANNELS) spareChannels.push(channel);
    else channel.port1.close();
    return input;
  }
}
