// Tasks that call their owner `count` times, one call after another, and add up the answers.
import { type MessagePort, receiveMessageOnPort } from 'node:worker_threads';
import type { TaskContext } from '@threadwright/core';

export const callbacks = { double: (value: number): number => 2 * value };

export async function callOwner(count: number, context: TaskContext<typeof callbacks>): Promise<number> {
  let sum = 0;
  for (let value = 0; value < count; value++) sum += await context.call('double', value);
  return sum;
}

export function callOwnerSync(count: number, context: TaskContext<typeof callbacks>): number {
  let sum = 0;
  for (let value = 0; value < count; value++) sum += context.callSync('double', value);
  return sum;
}

export interface PortCalls {
  count: number;
  port: MessagePort;
  /** For calls that block: the owner stores the number of its answers here. */
  answered?: Int32Array;
}

export function callPort({ count, port }: PortCalls): Promise<number> {
  let sum = 0;
  let value = 0;
  return new Promise((resolve) => {
    port.on('message', (answer: number) => {
      sum += answer;
      if (++value < count) port.postMessage(value);
      else resolve(sum);
    });
    port.postMessage(value);
  });
}

export function callPortSync({ count, port, answered }: PortCalls): number {
  let sum = 0;
  for (let value = 0; value < count; value++) {
    port.postMessage(value);
    // The notification of the last answer can come late, and end this wait early.
    while (Atomics.load(answered!, 0) === value) Atomics.wait(answered!, 0, value);
    sum += receiveMessageOnPort(port)!.message;
  }
  return sum;
}
