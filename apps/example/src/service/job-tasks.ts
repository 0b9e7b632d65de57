import type { TaskContext } from '@threadwright/core';
import { backlogTask } from '@threadwright/durable';
import { renderPage } from '../render.js';
import { writeDurably } from './write-durably.js';

export interface JobInput {
  readonly title: string;
  readonly markdown: string;
}

/** What a job may ask of the server. */
export interface JobCallbacks {
  resultPath(id: string): string;
}

/** A job runs at least once, so it must be safe to repeat: every attempt puts the same page under the job's id. */
export async function renderJob({ title, markdown }: JobInput, context: TaskContext<JobCallbacks>): Promise<void> {
  const path = await context.call('resultPath', backlogTask(context)!.id);
  const page = renderPage({ title, markdown });
  // An attempt that has timed out counts as failed, so it must leave no result.
  context.throwIfInterrupted();
  await writeDurably(path, page);
}
