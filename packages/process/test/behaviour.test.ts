import { childProcesses } from '@threadwright/process';
import { behaviourSuite } from '../../core/test/behaviour/suite.js';

behaviourSuite({ sharesMemory: false, threadFactory: childProcesses });
