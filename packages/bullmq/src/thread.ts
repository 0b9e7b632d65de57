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

const stores = new Map<string, { options: ThreadOptions; connectionNumber: number; recorder?: StartRecorder }>();

export const setUp: NonNullable<ThreadHooks['setUp']> = (thread) => {
  const options = thread.options as ThreadOptions;
  stores.get(options.storeId)?.recorder?.close();
  stores.set(options.storeId, { options, connectionNumber: -1 });
};

/** A recorder reads no replies, so it cannot see for itself that its server has become a replica. */
function recorderFor({ storeId, connectionNumber }: Receipt): StartRecorder | undefined {
  const store = stores.get(storeId);
  if (store && connectionNumber > store.connectionNumber) {
    store.recorder?.close();
    store.recorder = new StartRecorder(store.options.connection, store.options.timeoutMs);
    store.connectionNumber = connectionNumber;
  }
  return store?.recorder;
}

export const aroundTask: NonNullable<ThreadHooks['aroundTask']> = ({ context }, run) => {
  const receipt = backlogTask(context)?.receipt as Receipt | undefined;
  const recording = receipt && recorderFor(receipt)?.record(receipt);
  // Without Redis the task runs all the same, and its verdict counts the attempt. To wait would hold up the pool's
  // other work, and the owner reports the outage.
  return recording ? recording.then(run, run) : run();
};

export function tearDown(): void {
  for (const { recorder } of stores.values()) recorder?.close();
}
