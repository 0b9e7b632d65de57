import type { TaskKey } from '@threadwright/core';

/** What a record holds. */
export interface Payload {
  readonly input: unknown;
  readonly priority?: number | undefined;
  readonly timeoutMs?: number | undefined;
  readonly threadKey?: TaskKey | undefined;
}
