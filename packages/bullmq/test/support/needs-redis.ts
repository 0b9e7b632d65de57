import { describe } from 'vitest';
import { hasRedis } from './redis-server.mjs';

export const withRedis = (body) =>
  describe.skipIf(!process.env.CI && !hasRedis())('with redis-server on the PATH', body);
