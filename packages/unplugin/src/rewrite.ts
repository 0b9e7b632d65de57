import { createHash } from 'node:crypto';
import { statSync } from 'node:fs';
import { isAbsolute, parse } from 'node:path';
import { fileURLToPath } from 'node:url';
import { taskModule } from '@threadwright/core';
import MagicString, { type SourceMap } from 'magic-string';
import { findCalls } from './find-calls.js';

export const PLUGIN_NAME = 'threadwright';
export const SCRIPT = /\.[cm]?[jt]sx?$/;
/** A quick test that spares nearly every file from being parsed. */
export const MAY_CALL = /\btaskModule\b/;

export interface Rewritten {
  code: string;
  map: SourceMap;
}

/**
 * Replaces each call of `taskModule` in the module `id`. `build` gets the path of the file that a call names, has it
 * built, and returns an expression for the result's URL. Undefined if there is no call.
 */
export async function rewrite(
  code: string,
  id: string,
  build: (file: string) => string | Promise<string>,
): Promise<Rewritten | undefined> {
  const caller = id.replace(/\?[^\\/]*$/, '');
  if (!MAY_CALL.test(code) || !code.includes('threadwright') || !isAbsolute(caller)) return undefined;
  const text = new MagicString(code);
  for (const { start, end, line, path } of findCalls(code, caller)) {
    const call = `The call of taskModule() at ${caller}:${line}`;
    if (!path) throw new Error(`${call} needs a string literal as its path, so that the build can find the file`);
    const file = fileURLToPath(taskModule(path, caller));
    if (!statSync(file, { throwIfNoEntry: false })?.isFile())
      throw new Error(`${call} names ${file}, which is no file`);
    text.overwrite(start, end, await build(file));
  }
  if (!text.hasChanged()) return undefined;
  return { code: text.toString(), map: text.generateMap({ source: caller, hires: 'boundary', includeContent: true }) };
}

/** A name with no extension for what `file` becomes. It is safe in a URL, and differs as `contents` do. */
export function outputName(file: string, contents: string): string {
  const hash = createHash('sha256').update(contents).digest('hex').slice(0, 8);
  return `${parse(file).name.replace(/[^\w-]/g, '_')}-${hash}`;
}

/** An expression for the URL of the output file in which it stands. */
export const ownUrl = (isEsm: boolean): string =>
  isEsm ? 'import.meta.url' : 'require("node:url").pathToFileURL(__filename)';
