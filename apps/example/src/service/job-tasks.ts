import { join } from 'node:path';
import { workerData } from 'node:worker_threads';
import type { TaskContext } from '@threadwright/core';
import { backlogTask } from '@threadwright/durable';
import { renderPage } from '../render.js';
import { writeDurably } from './write-durably.js';

export interface JobInput {
  readonly title: string;
  readonly markdown: string;
}

/** A job runs at least once, so it must be safe to repeat: every attempt puts the same page under the job's id. */
export async function renderJob({ title, markdown }: JobInput, context: TaskContext): Promise<void> {
  const page = renderPage({ title, markdown });
  // An attempt that has timed out counts as failed, so it must leave no result.
  context.throwIfInterrupted();
  await writeDurably(join(workerData.folder, `${backlogTask(context)!.id}.html`), page);
}
