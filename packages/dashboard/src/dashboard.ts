import { checkDirectLoopback, checkSameOrigin } from './access.js';
import { Calls } from './calls.js';
import { pageDocument } from './document.js';
import { type Answer, type AnyRequest, type AnyResponse, HttpError, json, send, unwrap } from './http.js';
import { type Action, type DashboardOptions, toSettings } from './options.js';

export interface Dashboard<Request = AnyRequest> extends AsyncDisposable {
  /** Answers every request that it is given, whatever the path. It takes those of `node:http`, Express and Fastify. */
  readonly handler: (request: Request, response: AnyResponse) => void;
  /** Stops measuring. Later requests get 503. The pools and the server stay open. */
  close(): Promise<void>;
}

function failure(error: unknown): Answer {
  if (error instanceof HttpError) return json(error.status, { error: error.message });
  // It may come from `authorize`, so the client may be anyone.
  console.error('The dashboard could not answer a request:', error);
  return json(500, { error: 'The server failed, and has printed the cause' });
}

/** A live page of this thread's pools. It measures them only while someone has it open. */
export function dashboard<Request extends AnyRequest = AnyRequest>(
  options: DashboardOptions<Request> = {},
): Dashboard<Request> {
  const settings = toSettings(options);
  const calls = new Calls(settings);
  const allowed: readonly Action[] = ['view', 'dump', 'advise', ...settings.controls];
  const { authorize } = options;
  let isClosed = false;

  async function answer(given: Request): Promise<Answer> {
    const request = unwrap(given);
    if (authorize === undefined) checkDirectLoopback(request);
    checkSameOrigin(request);
    // All is in the query: a framework may have stripped the path, and read the body.
    const query = new URLSearchParams(request.url?.match(/\?.*/)?.[0]);
    const call = calls.find(query.get('call'));
    const action = call?.action ?? 'view';
    if (authorize !== undefined && (await authorize(given, action)) !== true)
      throw new HttpError(403, 'You are not authorized to do this');
    if (!allowed.includes(action))
      throw new HttpError(403, `This page may not ${action}. The option controls turns that on`);
    if (isClosed) throw new HttpError(503, 'The dashboard is closed');
    const methods = action === 'view' ? ['GET', 'HEAD'] : ['POST'];
    if (!methods.includes(request.method!)) {
      const refusal = json(405, { error: `This takes ${methods[0]}` });
      return { ...refusal, headers: { ...refusal.headers, allow: methods.join(', ') } };
    }
    return call ? json(200, await call.run(query)) : pageDocument();
  }

  async function close(): Promise<void> {
    isClosed = true;
    calls.close();
  }

  return {
    handler(request, response) {
      if ('hijack' in response) response.hijack();
      void answer(request)
        .catch(failure)
        .then((result) => send('hijack' in response ? response.raw : response, result));
    },
    close,
    [Symbol.asyncDispose]: close,
  };
}
