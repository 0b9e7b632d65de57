import { describe } from 'vitest';
import type { Subject } from './bench.js';
import { copying } from './copying.js';
import { crashing } from './crashing.js';
import { eventLoops } from './event-loops.js';
import { interrupting } from './interrupting.js';
import { plugins } from './plugins.js';
import { recycling } from './recycling.js';
import { starting } from './starting.js';
import { stopping } from './stopping.js';
import { throwing } from './throwing.js';

export type { Subject };

const TOPICS = { stopping, interrupting, crashing, starting, throwing, copying, plugins, recycling, eventLoops };

/** What a pool promises on any kind of thread. Call it at the top level of a test file. */
export function behaviourSuite(subject: Subject): void {
  for (const [topic, cases] of Object.entries(TOPICS)) describe(topic, () => cases(subject));
}
