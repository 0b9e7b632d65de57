import { createReadStream } from 'node:fs';
import type { FastifyInstance } from 'fastify';
import { HttpError } from '../http/errors.js';
import type { MarkdownBody } from '../http/markdown-body.js';
import { asUntrustedPage } from '../http/untrusted-page.js';
import type { JobState, Jobs } from '../jobs.js';

interface NewJob {
  Body: MarkdownBody;
  Querystring: { title: string };
}

interface OneJob {
  Params: { id: string };
}

const newJob = { querystring: { type: 'object', properties: { title: { type: 'string', default: 'Untitled' } } } };
/** An id becomes part of a file's name. */
const oneJob = { params: { type: 'object', properties: { id: { type: 'string', pattern: '^[0-9a-f-]+$' } } } };

export function jobRoutes(app: FastifyInstance, jobs: Jobs): void {
  async function find(id: string): Promise<JobState> {
    const job = await jobs.state(id);
    if (job === undefined) throw new HttpError(404, `There is no job ${id}`);
    return job;
  }

  app.post<NewJob>('/jobs', { schema: newJob }, async ({ body = '', query }, reply) => {
    const id = await jobs.add(query.title, body);
    return reply.code(202).header('location', `/jobs/${id}`).send({ id, state: 'pending' });
  });

  app.get<OneJob>('/jobs/:id', { schema: oneJob }, async ({ params: { id } }) => {
    const job = await find(id);
    return { id, ...job, result: job.state === 'done' ? `/jobs/${id}/result` : undefined };
  });

  app.get<OneJob>('/jobs/:id/result', { schema: oneJob }, async ({ params: { id } }, reply) => {
    const { state } = await find(id);
    if (state !== 'done') throw new HttpError(409, `Job ${id} has no result: its state is ${state}`);
    return asUntrustedPage(reply).send(createReadStream(jobs.resultPath(id)));
  });

  app.delete<OneJob>('/jobs/:id', { schema: oneJob }, async ({ params: { id } }, reply) => {
    if ((await find(id)).state === 'pending') throw new HttpError(409, `Job ${id} has not finished`);
    await jobs.remove(id);
    return reply.code(204).send();
  });
}
