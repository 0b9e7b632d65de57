import { fork } from 'node:child_process';
import { once } from 'node:events';
import { type Contender, type Figures, type Group, nameOf, type Row, type Trial } from './row.js';

export interface Order {
  readonly row: string;
  readonly contender: string;
  readonly trial: Trial;
}

export type Outcome = { readonly figures: Figures } | { readonly error: string };

export function lookUp(order: Order, groups: readonly Group[]): { row: Row; contender: Contender } {
  const row = groups.flatMap((group) => group.rows).find(({ id }) => id === order.row)!;
  return { row, contender: row.contenders.find((candidate) => nameOf(candidate) === order.contender)! };
}

/** Carries out an order in a fresh process, so that no contender inherits another's heap or compiled code. */
export function isolate(order: Order, groups: readonly Group[], nodeFlags: string[]): Promise<Outcome> {
  const { row, contender } = lookUp(order, groups);
  if (!row.startsPrograms) return inChild(order, nodeFlags);
  return contender.run(order.trial, nodeFlags).then(
    (figures) => ({ figures }),
    (error: Error) => ({ error: error.message }),
  );
}

async function inChild(order: Order, nodeFlags: string[]): Promise<Outcome> {
  const limitMs = 60_000 + 10 * order.trial.durationMs;
  const child = fork(new URL('./child.js', import.meta.url), [JSON.stringify(order)], {
    execArgv: nodeFlags,
    // Standard output is the report's alone.
    stdio: ['ignore', process.stderr, process.stderr, 'ipc'],
    timeout: limitMs,
    killSignal: 'SIGKILL',
  });
  let outcome: Outcome | undefined;
  child.once('message', (message: Outcome) => {
    outcome = message;
  });
  const [code, signal] = await once(child, 'close');
  if (outcome) return outcome;
  return { error: child.killed ? `no result in ${limitMs / 1000} s` : `ended with ${signal ?? `exit code ${code}`}` };
}
