import { dashboard } from '@threadwright/dashboard';
import Fastify from 'fastify';
import { ReplaySubject } from 'rxjs';
import { Drills } from './drills.js';
import { drainable } from './http/drain.js';
import { sendError } from './http/errors.js';
import { acceptMarkdown } from './http/markdown-body.js';
import { keepToSameOrigin } from './http/same-origin.js';
import { traceRequests } from './http/tracing.js';
import { Jobs } from './jobs.js';
import type { ServiceOptions } from './options.js';
import { createRenderPool } from './render-pool.js';
import { jobRoutes } from './routes/jobs.js';
import { monitoringRoutes } from './routes/monitoring.js';
import { pageRoutes } from './routes/page.js';
import { renderRoutes } from './routes/render.js';
import { startTelemetry } from './telemetry.js';

/** How long a client has to send its request. */
const UPLOAD_TIMEOUT_MS = 10_000;
/** How long a stop waits for a running job. One that is interrupted stays in the backlog for the next start. */
const POOL_STOP_MS = 5000;

export interface Service {
  /** Resolves to the service's address once it is ready. */
  listen(): Promise<string>;
  /** Resolves to how many accepted requests went unanswered. */
  stop(): Promise<number>;
}

export function createService(options: ServiceOptions): Service {
  const telemetry = startTelemetry();
  const pool = createRenderPool(options);
  const jobs = new Jobs(options);
  const stopping = new ReplaySubject<void>(1);
  const drills = new Drills(pool, stopping);
  const pools = dashboard({ backlogs: { jobs: jobs.backlog }, controls: true });

  const app = Fastify({
    bodyLimit: options.bodyLimit,
    requestTimeout: UPLOAD_TIMEOUT_MS,
    http: { headersTimeout: UPLOAD_TIMEOUT_MS, connectionsCheckingInterval: 1000 },
    forceCloseConnections: true,
    // By default a misspelt key is dropped in silence.
    ajv: { customOptions: { removeAdditional: false } },
  });
  app.setErrorHandler(sendError);
  keepToSameOrigin(app);
  const drain = drainable(app);
  app.register(async (api) => {
    acceptMarkdown(api);
    traceRequests(api);
    renderRoutes(api, pool, options.timeoutMs);
    jobRoutes(api, jobs);
  });
  monitoringRoutes(app, telemetry);
  pageRoutes(app, drills, telemetry.spans);
  app.all('/pools', pools.handler);

  return {
    async listen() {
      await pool.prestartAllCoreThreads();
      return app.listen({ host: '127.0.0.1', port: options.port });
    },

    // From the outside in. A pool that stopped first would refuse an accepted request whose body was still on its way.
    async stop() {
      stopping.next();
      const unanswered = await drain(UPLOAD_TIMEOUT_MS + 2 * options.timeoutMs);
      await app.close();
      await pools.close();
      await Promise.all([pool, jobs.pool].map((each) => each.shutdownGracefully({ timeoutMs: POOL_STOP_MS })));
      await jobs.backlog.close();
      return unanswered;
    },
  };
}
