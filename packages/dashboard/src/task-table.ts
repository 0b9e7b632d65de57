import type { TaskEnd } from '@threadwright/core';
import { Histogram } from './histogram.js';
import type { TaskRow } from './messages.js';

/** Task names may come from requests, so only so many are told apart, and only so much of each is shown. */
const MOST_NAMES = 100;
const LONGEST_NAME = 200;

export function shownName(name: string): string {
  return name.length > LONGEST_NAME ? `${name.slice(0, LONGEST_NAME)}…` : name;
}

class Tally {
  succeeded = 0;
  failed = 0;
  cancelled = 0;
  refused = 0;
  /** Of the tasks whose submission was seen. */
  waits = 0;
  waitedMs = 0;
  readonly runs = new Histogram();
}

/** How the tasks of each name have ended. */
export class TaskTable {
  readonly #tallies = new Map<string, Tally>();
  #others: Tally | undefined;

  add(name: string, { status, submittedAt, startedAt, endedAt }: TaskEnd): void {
    const tally = this.#tallies.get(name) ?? this.#open(name);
    if (status !== 'fulfilled') {
      tally[status]++;
      return;
    }
    tally.succeeded++;
    if (startedAt === undefined) return;
    tally.runs.add(endedAt - startedAt);
    if (submittedAt === undefined) return;
    tally.waits++;
    tally.waitedMs += Math.max(0, startedAt - submittedAt);
  }

  total(outcome: 'succeeded' | 'failed' | 'cancelled'): number {
    return [...this.#tallies.values()].reduce((sum, tally) => sum + tally[outcome], this.#others?.[outcome] ?? 0);
  }

  /** By name, so that rows keep their places. */
  rows(): TaskRow[] {
    const named = [...this.#tallies].sort(([a], [b]) => (a < b ? -1 : 1));
    const rows = named.map(([name, tally]) => toRow(shownName(name), tally));
    return this.#others ? [...rows, toRow(null, this.#others)] : rows;
  }

  #open(name: string): Tally {
    if (this.#tallies.size < MOST_NAMES) return this.#tallies.set(name, new Tally()).get(name)!;
    this.#others ??= new Tally();
    return this.#others;
  }
}

function toRow(name: string | null, { waits, waitedMs, runs, ...counts }: Tally): TaskRow {
  const meanWaitMs = waits === 0 ? null : waitedMs / waits;
  return { name, ...counts, meanWaitMs, meanRunMs: runs.mean, p99RunMs: runs.percentile(0.99) };
}
