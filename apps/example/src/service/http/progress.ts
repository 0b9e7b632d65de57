import { PassThrough } from 'node:stream';
import type { FastifyReply } from 'fastify';

/**
 * Answers with a line of JSON for each report of `work`, and a last one with its outcome. The answer begins at the first
 * report, so a task that is refused or times out in the queue still gets its own status.
 */
export async function sendProgress(
  reply: FastifyReply,
  work: (onProgress: (progress: object) => void) => Promise<object>,
): Promise<FastifyReply> {
  const lines = new PassThrough();
  let hasBegun = false;
  function write(line: object): void {
    if (!hasBegun) void reply.type('application/x-ndjson; charset=utf-8').send(lines);
    hasBegun = true;
    lines.write(`${JSON.stringify(line)}\n`);
  }
  try {
    write(await work(write));
  } catch (error) {
    if (!hasBegun) throw error;
    write({ error: (error as Error).message });
  }
  lines.end();
  return reply;
}
