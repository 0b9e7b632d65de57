import { isMainThread } from 'node:worker_threads';
import { ClusterWorker, type TaskFunctions, ThreadWorker } from 'poolifier';
import * as tasks from './tasks.js';

// poolifier cannot transfer a result, so it copies.
const functions: object = { ...tasks, giveBack: tasks.echo };

export default new (isMainThread ? ClusterWorker : ThreadWorker)(functions as TaskFunctions);
