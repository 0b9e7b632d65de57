import type { BackendEvents } from '../../pool/backend.js';
import { PAUSED } from '../../pool/task.js';
import type { Endpoint } from '../../transport/endpoint.js';
import { MOST_PAUSED_GENERATORS } from '../../transport/protocol.js';
import type { Windows } from '../../transport/windows.js';

/** A slow consumer also fills a thread with paused generators, but not for this many looks with no task finishing. */
const LOOKS_UNTIL_STALLED = 10;

interface Watched {
  readonly endpoint: Endpoint;
  readonly worker: { readonly completed: number };
}

function isFullOfGenerators({ endpoint }: Watched): boolean {
  const standing = endpoint.tasks().filter(({ state, extras }) => state === PAUSED && extras?.stream?.isFull);
  return standing.length >= MOST_PAUSED_GENERATORS;
}

/** Says so, once each time, when work waits for threads that only the consumers of their streams can free. */
export class StallWatch {
  private looks = 0;
  private completed = 0;

  look(events: BackendEvents, windows: Windows, threads: ReadonlyMap<number, Watched>): void {
    const all = windows.size > MOST_PAUSED_GENERATORS ? [...threads.values()] : [];
    const full = all.filter(isFullOfGenerators);
    const completed = full.reduce((sum, { worker }) => sum + worker.completed, 0);
    const isStalled =
      (full.length > 0 && full.length === all.length && windows.common.hasOpenTask()) ||
      full.some(({ endpoint }) => windows.bySlot.get(endpoint.peer.slot)?.hasOpenTask());
    this.looks = isStalled && completed === this.completed ? this.looks + 1 : 0;
    this.completed = completed;
    if (this.looks !== LOOKS_UNTIL_STALLED) return;
    const message = `Pool "${events.name}" cannot start its waiting tasks: a thread holds at most ${MOST_PAUSED_GENERATORS} paused generators, and none is being read. Finish or close some streams, or add threads`;
    events.reportError(Object.assign(new RangeError(message), { code: 'ERR_THREADWRIGHT_STALLED' }), {
      willRetry: true,
    });
  }
}
