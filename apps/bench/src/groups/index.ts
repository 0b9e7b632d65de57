import { backlog } from '../backlog/group.js';
import type { Group } from '../harness/row.js';
import { asyncPool } from './async-pool.js';
import { breakEven } from './break-even.js';
import { ownerCalls } from './callbacks.js';
import { calls } from './calls.js';
import { cold, light } from './cold.js';
import { composition } from './composition.js';
import { dashboard } from './dashboard.js';
import { dropInCold, dropInGroup } from './drop-in.js';
import { headline } from './headline.js';
import { http } from './http.js';
import { coarseJobs, fineJob } from './jobs.js';
import { keys } from './keys.js';
import { kinds } from './kinds.js';
import { plugins } from './plugins.js';
import { queues } from './queues.js';
import { resources } from './resources.js';
import { scale } from './scale.js';
import { scheduler } from './scheduler.js';
import { shapes } from './shapes.js';
import { subtasks } from './subtasks.js';
import { tasksPerThread } from './tasks-per-thread.js';
import { transfers } from './transfers.js';

export const groups: readonly Group[] = [
  cold,
  light,
  coarseJobs,
  fineJob,
  ...http,
  breakEven,
  headline,
  asyncPool,
  calls,
  composition,
  scheduler,
  queues,
  kinds,
  transfers,
  ownerCalls,
  tasksPerThread,
  keys,
  subtasks,
  plugins,
  dashboard,
  dropInGroup,
  dropInCold,
  shapes,
  resources,
  scale,
  backlog,
];
