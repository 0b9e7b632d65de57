import { workerThreads } from '@threadwright/core';
import { behaviourSuite } from './suite.js';

behaviourSuite({ sharesMemory: true, inputsByMessage: true, threadFactory: workerThreads });
