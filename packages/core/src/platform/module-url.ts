import { isAbsolute } from 'node:path';
import { pathToFileURL } from 'node:url';
import { invalidOption } from '../options.js';
import { IF_BUNDLED } from './bundle-advice.js';
import { withHookNote } from './require-hooks.js';

/** A relative path is refused, since it would depend on the working directory and not on the file that names it. */
export function moduleUrl(option: string, module: URL | string, protocols: readonly string[]): string {
  if (typeof module === 'string' && isAbsolute(module)) return withHookNote(pathToFileURL(module).href);
  const href = typeof module === 'string' ? module : module?.href;
  if (typeof href === 'string' && URL.canParse(href) && protocols.includes(new URL(href).protocol))
    return withHookNote(href);
  // A URL that is no file's is most likely what a bundler made of `new URL('./tasks.js', import.meta.url)`.
  const isUrl = typeof module === 'object' && typeof href === 'string';
  const error = invalidOption(option, isUrl ? href : module, 'a file URL or an absolute path');
  error.message += isUrl ? `. ${IF_BUNDLED}` : ". Write taskModule('./tasks.js', import.meta.url).";
  throw error;
}
