import { figure } from './markdown.js';
import { type Metric, type Row, ratioOf, THREADWRIGHT } from './row.js';

/** Gives the ratio to each of these peers, for a row where the best one is not the only one of interest. */
export function ratiosTo(metric: Metric, ...peers: string[]): Row['remark'] {
  return (medianOf) => {
    const own = medianOf(THREADWRIGHT)?.[metric.key];
    const ratios = peers.flatMap((peer) => {
      const theirs = medianOf(peer)?.[metric.key];
      return own && theirs ? `${figure(ratioOf(metric, own, theirs))}x ${peer}` : [];
    });
    return ratios.join(', ');
  };
}
