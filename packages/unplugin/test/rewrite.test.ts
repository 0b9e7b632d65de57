import { basename } from 'node:path';
import { expect, test } from 'vitest';
import { emptyProject } from '../../../test/support/project.js';
import { rewrite } from '../src/rewrite.js';

const IMPORT = "import { taskModule } from '@threadwright/core';";

async function rewritten(code, caller = 'main.ts') {
  const app = emptyProject({ 'tasks.ts': '', 'my tasks #1.mjs': '' });
  return (await rewrite(code, app.path(caller), (file) => `<${basename(file)}>`))?.code;
}

test.each([
  ['a named import', IMPORT, "taskModule('./tasks.ts', import.meta.url)"],
  ['an alias', "import { taskModule as named } from 'threadwright';", 'named("./tasks.js", import.meta.url)'],
  ['a namespace', "import * as core from 'threadwright/core';", 'core.taskModule(`./tasks.ts`, import.meta.url)'],
  ['require', "const { taskModule: named } = require('@threadwright/core');", "named('./tasks.ts', __filename)"],
  ['require in place', '', "require('@threadwright/core').taskModule('./tasks.ts', __filename)"],
  ['import()', "const { taskModule } = await import('@threadwright/core');", "taskModule('tasks.ts', import.meta.url)"],
  [
    'compiled CommonJS',
    'var core_1 = __importStar(require("@threadwright/core"));',
    "(0, core_1.taskModule)('./tasks.ts', __filename)",
  ],
  [
    'a byte order mark and CRLF',
    `\uFEFF// é 😀\r\n${IMPORT}\r\n`,
    "taskModule(\r\n'./tasks.ts',\r\nimport.meta.url,\r\n)",
  ],
])('replaces a call through %s', async (_title, head, call) => {
  expect(await rewritten(`${head} use(${call}, ${call});`)).toBe(`${head} use(<tasks.ts>, <tasks.ts>);`);
});

test.each([
  ['main.ts', '@Injectable() class A { constructor(@Inject(B) private b: B) {} } const c = <C>d satisfies E;'],
  ['main.tsx', 'const a = <p title="it\'s">don\'t</p> as B;'],
  ['main.js', 'const a = <p />; await using b = c();'],
  ['main.cjs', 'if (done) return;'],
  ['Page.vue?vue&type=script&lang.ts', ''],
])('reads the syntax of %s', async (caller, code) => {
  expect(await rewritten(`${IMPORT} ${code} taskModule('./my tasks #1.mjs', 0)`, caller)).toContain(
    '<my tasks #1.mjs>',
  );
});

test.each([
  ['a comment and a string', `${IMPORT} /* taskModule('./tasks.ts', 0) */ "taskModule('./tasks.ts', 0)";`],
  ["another package's function", "import '@threadwright/core'; import { taskModule } from 'chat'; taskModule(dialog);"],
  ["another object's method", `${IMPORT} chat.taskModule('./tasks.ts', 0);`],
])('leaves %s alone', async (_title, code) => {
  expect(await rewritten(code)).toBeUndefined();
});

test.each([
  ['taskModule(name, import.meta.url)', /main\.ts:2 needs a string literal/],
  ["taskModule('./gone.ts', import.meta.url)", /main\.ts:2 names \S+gone\.ts, which is no file/],
  ["taskModule('.', import.meta.url)", /which is no file/],
])('refuses %s', async (call, message) => {
  await expect(rewritten(`${IMPORT}\n${call}`)).rejects.toThrow(message);
});
