// The process in which one contender runs one row.
import { groups } from '../groups/index.js';
import { lookUp, type Order, type Outcome } from './isolate.js';

function finish(outcome: Outcome): void {
  process.send!(outcome, () => process.exit());
}

function fail(error: unknown): void {
  finish({ error: String(error) });
}

process.on('uncaughtException', fail);
process.on('disconnect', () => process.exit(1));

const order: Order = JSON.parse(process.argv[2]!);
lookUp(order, groups)
  .contender.run(order.trial, process.execArgv)
  .then((figures) => finish({ figures }), fail);
