import type { RunState } from '../api/executor.js';

/*
 * The five states of a pool, and every transition. The state only moves forward.
 *
 *   running            -> shutdown     shutdown()
 *   running, shutdown  -> stop         shutdownNow()
 *   shutdown, stop     -> tidying      no task, thread or handover is left
 *   tidying            -> terminated   the plugins' `terminated` hooks have ended
 */
export const RUNNING = 0;
export const SHUTDOWN = 1;
export const STOP = 2;
export const TIDYING = 3;
export const TERMINATED = 4;

export const STATE_NAMES: readonly RunState[] = ['running', 'shutdown', 'stop', 'tidying', 'terminated'];

/** Every part reads this. Only `Shutdown` writes it. */
export interface Lifecycle {
  state: number;
}
