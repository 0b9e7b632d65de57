import Fastify from 'fastify';
import { expect, test } from 'vitest';
import { sendProgress } from '../../src/service/http/progress.js';

test('a failure that follows a report is the last line', async () => {
  const app = Fastify().get('/', (_request, reply) =>
    sendProgress(reply, async (onProgress) => {
      onProgress({ percent: 0 });
      throw new Error('too slow');
    }),
  );
  expect((await app.inject('/')).body).toBe('{"percent":0}\n{"error":"too slow"}\n');
});
