import workerpool from 'workerpool';
import * as tasks from './tasks.js';

workerpool.worker({ ...tasks, giveBack: (bytes: Uint8Array) => new workerpool.Transfer(bytes, [bytes.buffer]) });
