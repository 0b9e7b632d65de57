import { readdirSync, realpathSync, statSync } from 'node:fs';
import { join, relative, sep } from 'node:path';
import type { Job } from './tasks.js';

const MARKDOWN = /\.(md|markdown)$/i;
/** macOS's metadata and Emacs's locks are named after the file that they stand beside. */
const SIDE_FILE = /^\.[_#].*\.(md|markdown)$/i;

/**
 * Lists each real Markdown file under `folder` once, with its place under `out`. Links are followed last, so a file that
 * has a path without any keeps that path.
 */
export function findJobs(folder: string, out: string, onUnreadable: (path: string, error: unknown) => void): Job[] {
  const jobs: Job[] = [];
  const seen = new Set<string>();
  const links: string[] = [];

  function visit(path: string, realPath: string, kind: { isFile(): boolean; isDirectory(): boolean }): void {
    const wanted = kind.isDirectory() || (kind.isFile() && MARKDOWN.test(path));
    if (!wanted || seen.has(realPath)) return;
    seen.add(realPath);
    if (kind.isFile()) jobs.push({ source: path, target: join(out, pagePath(relative(folder, path))) });
    else visitFolder(path, realPath);
  }

  function visitFolder(path: string, realPath: string): void {
    try {
      for (const entry of readdirSync(realPath, { withFileTypes: true })) {
        if (SIDE_FILE.test(entry.name)) continue;
        if (entry.isSymbolicLink()) links.push(join(path, entry.name));
        else visit(join(path, entry.name), join(realPath, entry.name), entry);
      }
    } catch (error) {
      onUnreadable(path, error);
    }
  }

  visit(folder, realpathSync(folder), statSync(folder));
  for (const link of links) {
    try {
      visit(link, realpathSync(link), statSync(link));
    } catch (error) {
      // A link to nothing matters only if it claims to be Markdown.
      const dangles = ['ENOENT', 'ENOTDIR', 'ELOOP'].includes((error as NodeJS.ErrnoException).code!);
      if (!dangles || MARKDOWN.test(link)) onUnreadable(link, error);
    }
  }
  return jobs;
}

/** The extension stays, to keep `a.md` from `a.markdown`, and a folder that is named like a page gains a `_`. */
function pagePath(source: string): string {
  const parts = source.split(sep).map((part) => part.replace(/\.html(\.br)?_*$/i, '$&_'));
  return `${join(...parts)}.html`;
}
