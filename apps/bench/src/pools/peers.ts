import { piscina, tinypool } from './piscina.js';
import type { Setup } from './pool.js';
import { poolifier } from './poolifier.js';
import { workerpool } from './workerpool.js';

/**
 * Each peer at its defaults, and with every setting that can win a row. Sending tasks ahead is what counts: 16 keeps
 * the threads even, 1,024 sends all that is in flight. Turning atomics off and poolifier's own task queue only slow
 * them down on tasks that compute, and workerpool has no setting for speed.
 */
export const peers: readonly Setup[] = [
  piscina(),
  piscina({ recordTiming: false }),
  piscina({ recordTiming: false, concurrentTasksPerWorker: 16 }),
  piscina({ recordTiming: false, concurrentTasksPerWorker: 1024 }),
  piscina({ recordTiming: false, concurrentTasksPerWorker: 1024, atomics: 'async' }),
  tinypool(),
  tinypool({ concurrentTasksPerWorker: 16 }),
  tinypool({ concurrentTasksPerWorker: 1024 }),
  poolifier(),
  poolifier({ enableEvents: false }),
  poolifier({ enableEvents: false, workerChoiceStrategy: 'ROUND_ROBIN' }),
  workerpool(),
];

export const peersAtDefaults: readonly Setup[] = peers.filter(({ settings }) => !settings);

/** For rows too long to try every setting: each peer at its defaults, and at its best for short tasks. */
export const shortlist: readonly Setup[] = [
  ...peersAtDefaults,
  piscina({ recordTiming: false, concurrentTasksPerWorker: 1024 }),
  tinypool({ concurrentTasksPerWorker: 1024 }),
  poolifier({ enableEvents: false, workerChoiceStrategy: 'ROUND_ROBIN' }),
];

/** For tasks that wait: a peer that sends ahead would overlap their waits, which is a different job. */
export const peersWithOneTaskPerThread: readonly Setup[] = [
  ...peers.filter(({ sendsAhead }) => !sendsAhead),
  piscina({ recordTiming: false, atomics: 'disabled' }),
  tinypool({ useAtomics: false }),
  poolifier({ enableEvents: false, enableTasksQueue: true }),
];

export const peersOnProcesses: readonly Setup[] = [
  tinypool({ runtime: 'child_process' }),
  tinypool({ runtime: 'child_process', concurrentTasksPerWorker: 1024 }),
  poolifier({ pool: 'FixedClusterPool', enableEvents: false }),
  workerpool({ workerType: 'process' }),
];
