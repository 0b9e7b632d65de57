import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import { brotliCompressSync } from 'node:zlib';
import { renderPage } from '../render.js';

export interface Job {
  readonly source: string;
  readonly target: string;
}

const utf8 = new TextDecoder('utf-8', { fatal: true });

/** Reads and writes on its own thread, so that only two paths travel. A pool's thread is free to block. */
export function renderFile({ source, target }: Job): void {
  const page = renderPage({ title: basename(source), markdown: utf8.decode(readFileSync(source)) });
  mkdirSync(dirname(target), { recursive: true });
  writeFileSync(target, page);
}

/** Also writes the page in Brotli at its best quality, which a web server can send as it is. */
export function renderAndCompress(job: Job): void {
  renderFile(job);
  writeFileSync(`${job.target}.br`, brotliCompressSync(readFileSync(job.target)));
}
