import { join, parse } from 'node:path';
import { pathToFileURL } from 'node:url';

const UP_TO_DEPENDENCY = /file:\/\/\S*\/(?=node_modules\/)/g;

/** Makes the files in a stack relative to the working directory, so that their own names are in sight. */
export function shortenPaths(text: string): string {
  const folder = join(process.cwd(), '/');
  const shorter = text.replace(UP_TO_DEPENDENCY, '').replaceAll(pathToFileURL(folder).href, '');
  return folder === parse(folder).root ? shorter : shorter.replaceAll(`(${folder}`, '(');
}
