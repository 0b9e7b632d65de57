import { join } from 'node:path';
import { backlogContract } from './support/contract.js';
import { local } from './support/harness.mjs';

backlogContract((directory) => local(join(directory, 'store')), { reclaimMs: 2_000 });
