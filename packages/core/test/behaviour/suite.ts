import { describe } from 'vitest';
import type { Subject } from './bench.js';
import { calling } from './calling.js';
import { controlling } from './controlling.js';
import { copying } from './copying.js';
import { crashing } from './crashing.js';
import { eventLoops } from './event-loops.js';
import { forking } from './forking.js';
import { interrupting } from './interrupting.js';
import { keys } from './keys.js';
import { onTheCaller } from './on-the-caller.js';
import { plugins } from './plugins.js';
import { recycling } from './recycling.js';
import { reporting } from './reporting.js';
import { sharing } from './sharing.js';
import { starting } from './starting.js';
import { stopping } from './stopping.js';
import { streaming } from './streaming.js';
import { threads } from './threads.js';
import { throwing } from './throwing.js';

export type { Subject };

const TOPICS = {
  stopping,
  interrupting,
  crashing,
  starting,
  throwing,
  copying,
  plugins,
  recycling,
  eventLoops,
  calling,
  reporting,
  forking,
  sharing,
  keys,
  threads,
  controlling,
  streaming,
  onTheCaller,
};

/** What a pool promises on any kind of thread. Call it at the top level of a test file. */
export function behaviourSuite(subject: Subject): void {
  for (const [topic, cases] of Object.entries(TOPICS)) describe(topic, () => cases(subject));
}
