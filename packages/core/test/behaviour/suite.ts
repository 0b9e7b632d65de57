import { describe } from 'vitest';
import type { Subject } from './bench.js';
import { interrupting } from './interrupting.js';

export type { Subject };

/** What a pool promises on any kind of thread. Call it at the top level of a test file. */
export function behaviourSuite(subject: Subject): void {
  describe('interrupting', () => interrupting(subject));
}
