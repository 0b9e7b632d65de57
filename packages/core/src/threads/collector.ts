import { distance } from '../channel/layout.js';
import type { Member } from './member.js';

/** Handling any record costs about as much as decoding this many bytes. */
const RECORD_COST_BYTES = 900;

/** Reads the threads' records, in the order in which they were written. */
export class Collector {
  private members: readonly Member[] = [];
  /** Those with unread records. Only the first entries are in use, so that collecting allocates nothing. */
  private readonly pending: (Member | undefined)[] = [];
  private collecting = false;

  add(member: Member): void {
    if (member.records !== undefined) this.members = [...this.members, member];
  }

  remove(member: Member): void {
    this.members = this.members.filter((other) => other !== member);
  }

  hasRecords(): boolean {
    const { members } = this;
    for (let index = 0; index < members.length; index++) if (members[index]!.records!.refresh()) return true;
    return false;
  }

  /** Handles the records that are there now, up to about `mostBytes` of them. False if it handled none. */
  collect(mostBytes: number): boolean {
    if (this.collecting) return false;
    const { members, pending } = this;
    let count = 0;
    for (let index = 0; index < members.length; index++)
      if (members[index]!.records!.refresh()) pending[count++] = members[index];
    if (count === 0) return false;

    this.collecting = true;
    try {
      for (let bytes = 0; count > 0 && bytes < mostBytes; ) {
        let first = 0;
        for (let index = 1; index < count; index++) {
          if (distance(pending[first]!.records!.order, pending[index]!.records!.order) < 0) first = index;
        }
        const member = pending[first]!;
        const hasMore = member.readRecord();
        bytes += member.lastRecordBytes + RECORD_COST_BYTES;
        if (hasMore) continue;
        member.records!.release();
        pending[first] = pending[--count];
        pending[count] = undefined;
      }
    } finally {
      for (; count > 0; pending[count] = undefined) pending[--count]!.records!.release();
      this.collecting = false;
    }
    return true;
  }
}
