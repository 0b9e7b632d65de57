import { move } from '@threadwright/piscina';

export function giveBack(bytes: Uint8Array): unknown {
  return move(bytes);
}
