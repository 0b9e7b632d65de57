import { cpSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { createServer } from 'node:net';
import { basename, dirname } from 'node:path';
import { describe, expect, test } from 'vitest';
import { emptyProject } from '../../support/project.js';
import { toolProject } from './installed.js';

const route = (body) => `import { pool } from '@/lib/pool';
  import { livePools } from '@threadwright/core';
  export const dynamic = 'force-dynamic';
  export async function GET() { return Response.json(${body}); }`;

const FILES = {
  'tsconfig.json': JSON.stringify({ compilerOptions: { paths: { '@/*': ['./*'] }, moduleResolution: 'bundler' } }),
  'lib/word.ts': "import 'server-only'; export enum Word { Now = 'first' }",
  'lib/tasks.ts': `import ms from 'ms';
    import sharp from 'sharp';
    import { Word } from '@/lib/word';
    export const describe = (seconds: number): string => [Word.Now, ms(seconds * 1000), typeof sharp].join(' ');`,
  'lib/pool.ts': `import { sharedPool, taskModule } from '@threadwright/core';
    import type * as tasks from './tasks';
    export const pool = sharedPool<typeof tasks>({ name: 'app', tasks: taskModule('./tasks.ts', import.meta.url), corePoolSize: 1 });`,
  'app/layout.tsx':
    'export default ({ children }: { children: React.ReactNode }) => <html><body>{children}</body></html>;',
  'app/page.tsx': `import { pool } from '@/lib/pool';
    export const dynamic = 'force-dynamic';
    export default async () => <p>{await pool.submit('describe', 60)}</p>;`,
  'app/api/route.ts': route(
    "{ result: await pool.submit('describe', 120), size: pool.stats().corePoolSize, pools: livePools().length }",
  ),
  'app/plain/route.ts': `import { ThreadPoolExecutor } from '@threadwright/core';
    export const dynamic = 'force-dynamic';
    export async function GET() {
      try {
        await using pool = new ThreadPoolExecutor({ tasks: new URL('../../lib/plain.mjs', import.meta.url) });
        return Response.json(await pool.submit('answer'));
      } catch (error) {
        return Response.json((error as Error).message);
      }
    }`,
  'app/backlog/route.ts': `import { Backlog, localStore } from '@threadwright/durable';
    import { pool } from '@/lib/pool';
    export const dynamic = 'force-dynamic';
    export async function GET() {
      const first = new Backlog(localStore('./store'));
      await first.add('describe', 1);
      await first.close();
      const end = await new Promise((resolve) => {
        pool.use({ afterExecute: (_task, end) => resolve(end) });
        pool.use(new Backlog(localStore('./store')));
      });
      return Response.json((end as { status: string }).status);
    }`,
  'lib/plain.mjs': "export { answer } from './answer.mjs';",
  'lib/answer.mjs': 'export const answer = () => 42;',
};

function application() {
  const app = toolProject(FILES);
  app.write({
    'next.config.ts': `import withThreadwright from '@threadwright/unplugin/next';
      export default withThreadwright({
        output: 'standalone',
        outputFileTracingRoot: ${JSON.stringify(dirname(app.folder))},
        outputFileTracingIncludes: { '/backlog': ['../node_modules/@lmdb/**'] },
      });`,
  });
  return app;
}

async function freePort() {
  const server = createServer();
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
  const { port } = server.address();
  await new Promise((resolve) => server.close(resolve));
  return String(port);
}

async function clientOf(server, port) {
  await server.printed(/Ready in/);
  const text = async (path) => (await fetch(`http://127.0.0.1:${port}${path}`)).text();
  return { text, api: async () => JSON.parse(await text('/api')) };
}

describe.each(['--turbopack', '--webpack'])('%s', (bundler) => {
  test('a standalone build runs tasks from a route and a page, on one pool', async () => {
    const app = application();
    const build = await app.runTool('next', ['build', bundler]);
    expect(build.stdout + build.stderr).not.toMatch(/warning/i);
    const served = readdirSync(app.path('.next/static'), { recursive: true });
    expect(served.filter((file) => file.includes('tasks'))).toEqual([]);
    const deployed = emptyProject();
    cpSync(app.path('.next/standalone'), deployed.folder, { recursive: true, verbatimSymlinks: true });
    for (const name of ['lib', 'app', '.next']) rmSync(app.path(name), { recursive: true });

    const PORT = await freePort();
    const server = deployed.start([`${basename(app.folder)}/server.js`], { env: { PORT, HOSTNAME: '127.0.0.1' } });
    const { text, api } = await clientOf(server, PORT);
    expect(await text('/'), server.output.stderr).toContain('<p>first 1m function</p>');
    expect(await api()).toEqual({ result: 'first 2m function', size: 1, pools: 1 });
    expect(await text('/backlog')).toBe('"fulfilled"');
    expect(server.output.stderr).toBe('');
    expect(await text('/plain')).toMatch(/with taskModule\(.* add @threadwright\/unplugin/);
  });

  test('in development, edits take effect and leave one pool and no warning', async () => {
    const app = application();
    const port = await freePort();
    const server = app.startTool('next', ['dev', bundler, '--hostname=127.0.0.1', `--port=${port}`]);
    const { api } = await clientOf(server, port);
    const edit = (file, from, to) => app.write({ [file]: readFileSync(app.path(file), 'utf8').replace(from, to) });
    // The server notices an edit, and an old pool ends, a moment later.
    const becomes = (expected) => expect.poll(api, { timeout: 60_000, interval: 200 }).toEqual(expected);

    expect(await api()).toEqual({ result: 'first 2m function', size: 1, pools: 1 });
    edit('lib/word.ts', 'first', 'second');
    await becomes({ result: 'second 2m function', size: 1, pools: 1 });
    edit('lib/pool.ts', 'corePoolSize: 1', 'corePoolSize: 2');
    await becomes({ result: 'second 2m function', size: 2, pools: 1 });
    edit('app/api/route.ts', '120', '180');
    await becomes({ result: 'second 3m function', size: 2, pools: 1 });
    expect(server.output.stdout + server.output.stderr).not.toMatch(/warning/i);

    edit('lib/word.ts', "'second'", "'third");
    await expect.poll(() => api().catch(() => 'fails'), { timeout: 60_000, interval: 200 }).toBe('fails');
    edit('lib/word.ts', "'third", "'third'");
    await becomes({ result: 'third 3m function', size: 2, pools: 1 });
  });
});
