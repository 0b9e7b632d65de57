import { isAbsolute } from 'node:path';
import { pathToFileURL } from 'node:url';
import { invalidOption } from '../options.js';

/** A relative path is refused, since it would depend on the working directory and not on the file that names it. */
export function moduleUrl(option: string, module: URL | string, protocols: readonly string[]): string {
  if (typeof module === 'string' && isAbsolute(module)) return pathToFileURL(module).href;
  const href = typeof module === 'string' ? module : module?.href;
  if (typeof href === 'string' && URL.canParse(href) && protocols.includes(new URL(href).protocol)) return href;
  throw invalidOption(option, module, "a file URL or an absolute path, such as new URL('./tasks.js', import.meta.url)");
}
