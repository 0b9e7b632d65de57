import { closeSync, openSync } from 'node:fs';
import type { ThreadHooks } from '@threadwright/core';
import { backlogTask } from '../attachment.js';
import { type Receipt, writeMark } from './start-marks.js';

const descriptors = new Map<string, number>();

export const aroundTask: NonNullable<ThreadHooks['aroundTask']> = ({ context }, run) => {
  const receipt = backlogTask(context)?.receipt as Receipt | undefined;
  if (receipt?.marksFile) {
    if (!descriptors.has(receipt.marksFile)) descriptors.set(receipt.marksFile, openSync(receipt.marksFile, 'r+'));
    writeMark(descriptors.get(receipt.marksFile)!, receipt);
  }
  return run();
};

export function tearDown(): void {
  for (const descriptor of descriptors.values()) closeSync(descriptor);
  descriptors.clear();
}
