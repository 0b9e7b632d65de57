import { closeSync, constants, openSync } from 'node:fs';
import type { ThreadHooks } from '@threadwright/core';
import { backlogTask } from '../attachment.js';
import { type Receipt, writeMark } from './start-marks.js';

/** A cleaner of old files may have removed it. */
const WRITE_OR_CREATE = constants.O_WRONLY | constants.O_CREAT;

const descriptors = new Map<string, number>();

export const aroundTask: NonNullable<ThreadHooks['aroundTask']> = ({ context }, run) => {
  const receipt = backlogTask(context)?.receipt as Receipt | undefined;
  if (receipt?.marksFile) {
    if (!descriptors.has(receipt.marksFile))
      descriptors.set(receipt.marksFile, openSync(receipt.marksFile, WRITE_OR_CREATE));
    writeMark(descriptors.get(receipt.marksFile)!, receipt);
  }
  return run();
};

export function tearDown(): void {
  for (const descriptor of descriptors.values()) closeSync(descriptor);
  descriptors.clear();
}
