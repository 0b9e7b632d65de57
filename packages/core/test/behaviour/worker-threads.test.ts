import { workerThreads } from '@threadwright/core';
import { behaviourSuite } from './suite.js';

behaviourSuite({
  sharesMemory: true,
  threadFactory: ({ recycle, heapLimitMb }) =>
    workerThreads({ recycle, resourceLimits: heapLimitMb ? { maxOldGenerationSizeMb: heapLimitMb } : undefined }),
});
