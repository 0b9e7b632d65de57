// The process in which one contender runs one row.
import { groups } from '../groups/index.js';
import type { Order, Outcome } from './isolate.js';
import { nameOf } from './row.js';

function finish(outcome: Outcome): void {
  process.send!(outcome, () => process.exit());
}

function fail(error: unknown): void {
  finish({ error: String(error) });
}

process.on('uncaughtException', fail);
process.on('disconnect', () => process.exit(1));

const order: Order = JSON.parse(process.argv[2]!);
const row = groups.flatMap((group) => group.rows).find(({ id }) => id === order.row)!;
const contender = row.contenders.find((candidate) => nameOf(candidate) === order.contender)!;
contender.run(order.trial).then((figures) => finish({ figures }), fail);
