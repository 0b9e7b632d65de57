import { readdirSync, readFileSync } from 'node:fs';
import { join, posix, sep } from 'node:path';
import { fileURLToPath } from 'node:url';
import ts from 'typescript';
import { expect, test } from 'vitest';

const source = fileURLToPath(new URL('../src', import.meta.url));

/** What each file of core imports from the others, types included. */
function importGraph() {
  const files = readdirSync(source, { recursive: true }).filter((file) => file.endsWith('.ts'));
  return new Map(
    files.map((nativePath) => {
      const file = nativePath.replaceAll(sep, '/');
      const { importedFiles } = ts.preProcessFile(readFileSync(join(source, file), 'utf8'));
      const relative = importedFiles.map(({ fileName }) => fileName).filter((name) => name.startsWith('.'));
      return [file, relative.map((name) => posix.join(posix.dirname(file), name).replace(/\.js$/, '.ts'))];
    }),
  );
}

/** The groups of files in which each leads to every other. */
function cyclesIn(graph) {
  const reached = new Map();
  for (const [file, imports] of graph) {
    const files = new Set(imports);
    for (const other of files) for (const next of graph.get(other)) files.add(next);
    reached.set(file, files);
  }
  const groups = [...reached].map(([file, files]) => [...files].filter((other) => reached.get(other).has(file)).sort());
  return [...new Map(groups.filter(({ length }) => length > 0).map((group) => [group[0], group])).values()];
}

test('a cycle is found with all of its files, and no others', () => {
  const graph = new Map(Object.entries({ a: ['b'], b: ['c'], c: ['a', 'd'], d: [], e: ['a'] }));
  expect(cyclesIn(graph)).toEqual([['a', 'b', 'c']]);
});

test('no import cycle in the pool, the backends, the transports or the worker joins more than two files', () => {
  const isInside = (file) => /^(pool|backends|transport|worker)\//.test(file);
  expect(cyclesIn(importGraph()).filter((files) => files.length > 2 && files.some(isInside))).toEqual([]);
});

test('the state machine imports no backend, and no backend imports the pool', () => {
  const imports = [...importGraph()].flatMap(([file, targets]) => targets.map((target) => `${file} -> ${target}`));
  expect(imports).toContain('pool/pool.ts -> pool/backend.ts');
  const forbidden = /^pool\/.* -> (backends|transport|worker)\/|^(backends|transport|worker)\/.* -> pool\/pool\.ts/;
  expect(imports.filter((edge) => forbidden.test(edge))).toEqual([]);
});
