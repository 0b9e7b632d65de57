import type { ThreadHooks } from '@threadwright/core';
import { backlogTask } from '@threadwright/durable';
import type { Receipt } from './job.js';
import type { Connection } from './options.js';
import { StartRecorder } from './start-recorder.js';

export interface ThreadOptions {
  readonly storeId: string;
  readonly connection: Connection;
  readonly timeoutMs: number;
}

const recorders = new Map<string, StartRecorder>();

export const setUp: NonNullable<ThreadHooks['setUp']> = ({ options }) => {
  const { storeId, connection, timeoutMs } = options as ThreadOptions;
  recorders.set(storeId, new StartRecorder(connection, timeoutMs));
};

export const aroundTask: NonNullable<ThreadHooks['aroundTask']> = ({ context }, run) => {
  const receipt = backlogTask(context)?.receipt as Receipt | undefined;
  const recording = receipt && recorders.get(receipt.storeId)?.record(receipt);
  // Without Redis the task runs all the same, and its verdict counts the attempt. To wait would hold up the pool's
  // other work, and the owner reports the outage.
  return recording ? recording.then(run, run) : run();
};

export function tearDown(): void {
  for (const recorder of recorders.values()) recorder.close();
}
