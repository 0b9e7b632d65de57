import type { Result } from './contest.js';
import { byMerit, isPeer, type Metric, NO_POOL, nameOf, type Row, ratioOf, THREADWRIGHT } from './row.js';

export interface Comparison extends Metric {
  readonly threadwright?: number;
  readonly bestPeer?: { readonly name: string; readonly value: number };
  /** Above 1 when Threadwright is ahead, whichever way the metric runs. */
  readonly ratio?: number;
  readonly noPool?: number;
}

export interface RowSummary {
  readonly id: string;
  readonly title: string;
  readonly comparisons: Comparison[];
  readonly remark?: string;
  readonly results: Result[];
}

export function summarize(row: Row, results: Result[]): RowSummary {
  const medianOf = (name: string) => results.find((result) => nameOf(result) === name)?.median;
  const comparisons = row.metrics.map((metric): Comparison => {
    const threadwright = medianOf(THREADWRIGHT)?.[metric.key];
    const noPool = medianOf(NO_POOL)?.[metric.key];
    const [bestPeer] = results
      .filter((result) => isPeer(result) && result.median)
      .map((result) => ({ name: nameOf(result), value: result.median![metric.key]! }))
      .sort((a, b) => byMerit(metric)(a.value, b.value));
    if (threadwright === undefined || bestPeer === undefined) return { ...metric, threadwright, bestPeer, noPool };
    return { ...metric, threadwright, bestPeer, noPool, ratio: ratioOf(metric, threadwright, bestPeer.value) };
  });
  return { id: row.id, title: row.title, comparisons, remark: row.remark?.(medianOf), results };
}
