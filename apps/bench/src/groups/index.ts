import { backlog } from '../backlog/group.js';
import type { Group } from '../harness/row.js';
import { asyncPool } from './async-pool.js';
import { calls } from './calls.js';
import { composition } from './composition.js';
import { dashboard } from './dashboard.js';
import { headline } from './headline.js';
import { kinds } from './kinds.js';
import { plugins } from './plugins.js';
import { queues } from './queues.js';
import { realJob } from './real-job.js';
import { resources } from './resources.js';
import { scale } from './scale.js';
import { scheduler } from './scheduler.js';
import { shapes } from './shapes.js';

export const groups: readonly Group[] = [
  headline,
  asyncPool,
  calls,
  composition,
  scheduler,
  queues,
  kinds,
  plugins,
  dashboard,
  shapes,
  resources,
  scale,
  realJob,
  backlog,
];
