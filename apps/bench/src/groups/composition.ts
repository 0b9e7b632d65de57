import type { OperatorFunction } from 'rxjs';
import type { Group } from '../harness/row.js';
import { PairSequence } from '../measure/sequences.js';
import { PER_SECOND, throughput } from '../measure/throughput.js';
import type { Pool } from '../pools/pool.js';
import { type ThreadwrightPool, threadwright } from '../pools/threadwright.js';
import type { Pair } from '../tasks/tasks.js';
import { addingWith, besideNearest, contender, IN_FLIGHT, type Measure } from './workloads.js';

const asPair = (sum: unknown): Pair => ({ a: sum as number, b: 0 });

const futureChain: Measure<ThreadwrightPool> = async (pool, trial) => {
  const { CompletableFuture } = await import('@threadwright/future');
  const { executor } = pool;
  const chain = (pair: Pair) =>
    CompletableFuture.supplyAsync(executor, 'add', pair).thenApply(asPair).thenApplyAsync(executor, 'add');
  return addingWith(() => chain)(pool, trial);
};

const promiseChain = addingWith((pool: Pool) => {
  const add = pool.task('add');
  return (pair) => add(pair).then(asPair).then(add);
});

/** An Observable cannot be slowed down, so the source emits a pair for each result, as the closed loop does. */
function throughOperator<Opened extends Pool>(
  operatorFor: (pool: Opened) => Promise<OperatorFunction<Pair, unknown>>,
): Measure<Opened> {
  return async (pool, trial) => {
    const { Subject } = await import('rxjs');
    const operator = await operatorFor(pool);
    return throughput(trial, async (meter) => {
      const sequence = new PairSequence(meter, false);
      const pairs = sequence[Symbol.iterator]();
      const source = new Subject<Pair>();
      const emit = () => {
        const { done, value } = pairs.next();
        if (done) source.complete();
        else source.next(value);
      };
      const finished = source.pipe(operator).forEach((sum) => {
        sequence.receive(sum as number);
        emit();
      });
      for (let started = 0; started < IN_FLIGHT; started++) emit();
      await finished;
      sequence.finish();
    });
  };
}

const mapOnPool = throughOperator(async ({ executor }: ThreadwrightPool) =>
  (await import('@threadwright/rxjs')).mapOnPool(executor, 'add', { ordered: false }),
);

const mergeMap = throughOperator(async (pool) => {
  const add = pool.task('add');
  return (await import('rxjs')).mergeMap((pair: Pair) => add(pair) as PromiseLike<unknown>);
});

export const composition: Group = {
  id: 'composition',
  title: 'Composition, with tiny tasks and 256 in flight',
  rows: [
    {
      ...besideNearest(
        'chain',
        'CompletableFuture: task, function, task; peers use then',
        contender(threadwright(), futureChain),
        promiseChain,
      ),
      metrics: [{ ...PER_SECOND, unit: 'chains/s' }],
    },
    besideNearest('rxjs', 'mapOnPool, unordered; peers use mergeMap', contender(threadwright(), mapOnPool), mergeMap),
  ],
};
