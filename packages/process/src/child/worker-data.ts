import { syncBuiltinESMExports } from 'node:module';
import workerThreads from 'node:worker_threads';
import { deserializeValue } from '@threadwright/core';

/** The entry of a script of its own, since it brings core's decoder, which other children can start without. */
export function main(base64: string): void {
  Object.assign(workerThreads, { workerData: deserializeValue(Buffer.from(base64, 'base64')) });
  syncBuiltinESMExports();
}
