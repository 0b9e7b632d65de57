import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { brotliDecompressSync } from 'node:zlib';
import { expect, onTestFinished, test } from 'vitest';

const main = fileURLToPath(new URL('../dist/main.js', import.meta.url));

/** Makes the files, where `{ linkTo }` is a symbolic link, and runs the app beside them. */
function run(files, ...args) {
  const cwd = fs.mkdtempSync(join(tmpdir(), 'example-'));
  onTestFinished(() => fs.rmSync(cwd, { recursive: true }));
  for (const [name, content] of Object.entries(files)) {
    fs.mkdirSync(dirname(join(cwd, name)), { recursive: true });
    if (content.linkTo) fs.symlinkSync(content.linkTo, join(cwd, name));
    else fs.writeFileSync(join(cwd, name), content);
  }
  const { status, stdout, stderr } = spawnSync(process.execPath, [main, ...args], { cwd, encoding: 'utf8' });
  const out = join(cwd, 'out');
  const names = fs.existsSync(out) ? fs.readdirSync(out, { recursive: true }) : [];
  const bodies = (extension, decode) =>
    Object.fromEntries(
      names
        .filter((name) => name.endsWith(extension) && fs.statSync(join(out, name)).isFile())
        .map((name) => [name, `${decode(fs.readFileSync(join(out, name)))}`.split('</style>\n')[1].trim()]),
    );
  return { status, stdout, stderr, pages: bodies('.html', String), compressed: bodies('.br', brotliDecompressSync) };
}

test("renders each real file of pnpm's node_modules once", () => {
  const { status, stdout, pages } = run({
    'node_modules/.pnpm/a@1/a/README.md': '# A',
    'node_modules/.pnpm/a@1/a/index.js': '',
    'node_modules/.pnpm/a@1/a/loop': { linkTo: '../../..' },
    'node_modules/a': { linkTo: '.pnpm/a@1/a' },
    'node_modules/alias.md': { linkTo: 'a/README.md' },
    'node_modules/gone': { linkTo: 'nowhere' },
    'node_modules/local': { linkTo: '../local' },
    'local/notes.md': '# Local',
  });
  expect(pages).toEqual({ '.pnpm/a@1/a/README.md.html': '<h1>A</h1>', 'local/notes.md.html': '<h1>Local</h1>' });
  expect(stdout).toMatch(/^Rendering 2 files.*\n1 of 2 \(50%\)\n2 of 2 \(100%\)\nRendered 2 files to out in [\d.]+ s/);
  expect(status).toBe(0);
});

test('compresses each page, unless told not to', () => {
  expect(run({ 'docs/a.md': 'é' }, 'docs').compressed).toEqual({ 'a.md.html.br': '<p>é</p>' });
  const { pages, compressed } = run({ 'docs/a.md': 'é' }, 'docs', '--no-compress');
  expect([pages, compressed]).toEqual([{ 'a.md.html': '<p>é</p>' }, {}]);
});

test('--compare gives both times and their ratio, and names a failure once', () => {
  const files = { 'docs/a.md': 'ok', 'docs/latin.md': Buffer.from('café!', 'latin1') };
  const { status, stdout, stderr, pages } = run(files, 'docs', '--compare');
  const [, pool, alone, ratio] = /pool: ([\d.]+) s\. With no pool: ([\d.]+) s\. .* ([\d.]+) times as fast/.exec(stdout);
  expect(Number(ratio)).toBeCloseTo(alone / pool, 0);
  expect(stderr.match(/Failed/g)).toHaveLength(1);
  expect([status, pages]).toEqual([1, { 'a.md.html': '<p>ok</p>' }]);
});

test('no two files share a page', () => {
  const names = ['a.md', 'a.markdown', 'b/a.md', 'a.md.html/a.md', 'a.md.html_/a.md', 'a.md.html.br/a.md'];
  const { status, pages } = run(Object.fromEntries(names.map((name, index) => [`docs/${name}`, `${index}`])), 'docs');
  expect(Object.values(pages).sort()).toEqual(names.map((_, index) => `<p>${index}</p>`));
  expect(status).toBe(0);
});

test('a file saved on Windows renders as any other', () => {
  expect(run({ 'docs/a.MD': '\uFEFF# Café\r\n\r\nb\r\n' }, 'docs').pages).toEqual({
    'a.MD.html': '<h1>Café</h1>\n<p>b</p>',
  });
});

test('what macOS and Emacs leave beside a file is passed over', () => {
  const files = { 'docs/a.md': 'ok', 'docs/._a.md': Buffer.from([0, 5, 22, 255]), 'docs/.#a.md': { linkTo: 'lock' } };
  const { status, pages } = run(files, 'docs');
  expect([status, pages]).toEqual([0, { 'a.md.html': '<p>ok</p>' }]);
});

test('names each file that failed, and renders the rest', () => {
  const files = {
    'docs/good.md': 'ok',
    'docs/latin.md': Buffer.from('café!', 'latin1'),
    'docs/gone.md': { linkTo: 'x' },
  };
  const { status, stdout, stderr, pages } = run(files, 'docs');
  expect(stderr).toMatch(/Failed: docs\/latin\.md: .*utf-8/);
  expect(stderr).toMatch(/Failed: docs\/gone\.md: ENOENT/);
  expect(stdout).toMatch(/Rendered 1 file .*; 2 failed/);
  expect(pages).toEqual({ 'good.md.html': '<p>ok</p>' });
  expect(status).toBe(1);
});

test.each([
  [['missing'], 'There is no folder missing'],
  [['docs/a.md'], 'docs/a.md is not a folder'],
  [['code'], 'Found no Markdown'],
  [['docs', 'code'], 'Expected one folder'],
  [['docs', '--threads', '0'], '--threads must be a whole number above 0'],
  [['--fast'], "Unknown option '--fast'"],
])('refuses %j', (args, message) => {
  const { status, stderr } = run({ 'docs/a.md': 'a', 'code/a.js': '' }, ...args);
  expect(stderr).toContain(message);
  expect(status).toBe(2);
});

test('--help shows the options and renders nothing', () => {
  const { status, stdout, pages } = run({ 'node_modules/a.md': 'a' }, '--help');
  expect(stdout).toContain('--out FOLDER');
  expect([status, pages]).toEqual([0, {}]);
});
