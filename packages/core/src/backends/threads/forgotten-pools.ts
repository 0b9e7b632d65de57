import { systemClock } from '../../platform/clock.js';
import { warn } from '../../platform/host.js';
import type { Connection } from './connection.js';

/** How long the threads of a collected pool have for their teardown hooks. */
const TEARDOWN_MS = 5000;

interface Remains {
  readonly name: string;
  readonly creationStack: string;
  readonly connections: ReadonlySet<Connection>;
}

function release({ name, creationStack, connections }: Remains): void {
  if (connections.size === 0) return;
  const message = `Pool "${name}" was garbage-collected without being closed, and its threads have been released`;
  warn(message, 'THREADWRIGHT_POOL_NOT_CLOSED', `It was created\n${creationStack}`);
  for (const connection of connections) connection.send({ type: 'retire' });
  systemClock.setTimer(
    () => {
      for (const connection of connections) connection.thread.terminate();
    },
    TEARDOWN_MS,
    false,
  );
}

const registry = new FinalizationRegistry(release);

/** Ends a pool's threads if it is collected while it has some. A pool with work is held, so it cannot be. */
export function releaseWhenCollected(pool: object, remains: Remains): void {
  registry.register(pool, remains);
}
