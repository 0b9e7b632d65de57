import { isMainThread } from 'node:worker_threads';
import { ClusterWorker, type TaskFunctions, ThreadWorker } from 'poolifier';
import * as tasks from './tasks.js';

export default new (isMainThread ? ClusterWorker : ThreadWorker)({ ...tasks } as TaskFunctions);
