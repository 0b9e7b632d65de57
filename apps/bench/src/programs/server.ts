// Answers GET /N with the Nth document, rendered anew. It reports its port, and then its CPU time whenever it is asked.
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { cpuMs, openRunner, programInput, report } from './runner.js';

const documents = programInput as string[];
const { run } = await openRunner(import.meta.resolve('@threadwright/example/render'), 'render');

const server = createServer(async (request, response) => {
  const html = await run(documents[Number(request.url!.slice(1))]);
  response.setHeader('content-type', 'text/html; charset=utf-8').end(html);
});
server.listen(0, '127.0.0.1', () => report({ port: (server.address() as AddressInfo).port }));
process.on('message', () => report({ cpuMs: cpuMs() }));
process.on('disconnect', () => process.exit());
