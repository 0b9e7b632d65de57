import { basename } from 'node:path';
import { afterAll, beforeAll } from 'vitest';
import { backlogContract } from '../../durable/test/support/contract.js';
import { withRedis } from './support/needs-redis.js';
import { onRedis, startRedis } from './support/redis-server.mjs';

withRedis(() => {
  let redis: Awaited<ReturnType<typeof startRedis>>;
  beforeAll(async () => {
    redis = await startRedis();
  });
  afterAll(() => redis.remove());

  const lockMs = 1_500;
  backlogContract((directory) => onRedis({ connection: redis.connection, queue: basename(directory), lockMs }), {
    reclaimMs: 3 * lockMs,
  });
});
