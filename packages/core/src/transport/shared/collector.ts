import { distance } from '../layout.js';
import type { SharedEndpoint } from './shared-endpoint.js';

/** Handling any record costs about as much as decoding this many bytes. */
const RECORD_COST_BYTES = 900;

/** Reads the threads' records, in the order in which they were written. */
export class Collector {
  /** Replaced, never changed. */
  endpoints: readonly SharedEndpoint[] = [];
  /** How long the task that was last heard of had run. */
  lastTaskMs = 0;
  /** Those with unread records. Only the first entries are in use, so that collecting allocates nothing. */
  private readonly pending: (SharedEndpoint | undefined)[] = [];
  private collecting = false;

  hasRecords(): boolean {
    const { endpoints } = this;
    for (let index = 0; index < endpoints.length; index++) if (endpoints[index]!.records.refresh()) return true;
    return false;
  }

  /** Handles the records that are there now, up to about `mostBytes` of them. False if it handled none. */
  collect(mostBytes: number): boolean {
    if (this.collecting) return false;
    const { endpoints, pending } = this;
    let count = 0;
    for (let index = 0; index < endpoints.length; index++)
      if (endpoints[index]!.records.refresh()) pending[count++] = endpoints[index];
    if (count === 0) return false;

    this.collecting = true;
    try {
      for (let bytes = 0; count > 0 && bytes < mostBytes; ) {
        let first = 0;
        for (let index = 1; index < count; index++) {
          if (distance(pending[first]!.records.order, pending[index]!.records.order) < 0) first = index;
        }
        const endpoint = pending[first]!;
        const hasMore = endpoint.readRecord();
        bytes += endpoint.valueBytes + RECORD_COST_BYTES;
        this.lastTaskMs = endpoint.taskMs;
        if (hasMore) continue;
        endpoint.records.release();
        pending[first] = pending[--count];
        pending[count] = undefined;
      }
    } finally {
      for (; count > 0; pending[count] = undefined) pending[--count]!.records.release();
      this.collecting = false;
    }
    return true;
  }
}
