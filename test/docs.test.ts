import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { expect, test } from 'vitest';
import { manifestOf, membersOf, root } from '../scripts/workspace.mjs';
import { project } from './support/project.js';

// Every `js` block is a program that must exit with 0, unless its first line is a comment that names a file. Such a
// block, in any language, is saved for the later blocks of its page. Other blocks are fragments.
const BLOCK = /^( *)```(\w*).*\n([\s\S]*?)^\1```$/gm;
const FILE_NAME = /^\s*\/\/ ([\w./-]+\.\w+)\n/;
const ONLINE = manifestOf(root).repository.url.replace(/^git\+(.*)\.git$/, '$1/blob/main/');

function blocksOf(page) {
  const text = readFileSync(join(root, page), 'utf8');
  return [...text.matchAll(BLOCK)].map(({ 2: language, 3: code, index }) => ({
    code,
    file: FILE_NAME.exec(code)?.[1],
    runs: ['js', 'javascript'].includes(language) && !FILE_NAME.test(code),
    line: text.slice(0, index).split('\n').length,
  }));
}

const folders = [root, ...[...membersOf('packages'), ...membersOf('apps')].map(({ folder }) => folder)];
const pages = [
  ...folders.map((folder) => join(folder, 'README.md')).filter((path) => existsSync(path)),
  ...readdirSync(join(root, 'docs'), { recursive: true }).map((name) => join(root, 'docs', name)),
]
  .filter((path) => path.endsWith('.md'))
  .map((path) => relative(root, path));

test.each(pages.filter((page) => blocksOf(page).some(({ runs }) => runs)))('the examples in %s run', async (page) => {
  const reader = project();
  for (const { code, file, runs, line } of blocksOf(page)) {
    if (file !== undefined) reader.write({ [file]: code });
    if (!runs) continue;
    reader.write({ [`line-${line}.mjs`]: code });
    await reader.run([`line-${line}.mjs`]);
  }
});

test.each(pages)('the links in %s lead to files', (page) => {
  const prose = readFileSync(join(root, page), 'utf8')
    .replace(BLOCK, '')
    .replace(/`[^`\n]*`/g, '');
  const links = [...prose.matchAll(/\]\(([^)#\s]+)/g)].map(([, target]) => target);
  const relatives = links.filter((link) => !/^\w+:/.test(link));
  const files = [
    ...relatives.map((link) => join(root, page, '..', link)),
    ...links.filter((link) => link.startsWith(ONLINE)).map((link) => join(root, link.slice(ONLINE.length))),
  ];
  expect(files.filter((file) => !existsSync(file))).toEqual([]);
  // npm shows a package's README without the files around it.
  if (page.startsWith('packages')) expect(relatives).toEqual([]);
});
