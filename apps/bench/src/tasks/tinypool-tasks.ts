import { Tinypool } from 'tinypool';

export function giveBack(bytes: Uint8Array): unknown {
  return Tinypool.move(bytes);
}
