import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';

/** The path of a program in this package. It is found by name, which also works from a bundle. */
export function builtFile(name: 'thread.js' | 'verify.js'): string {
  // A CommonJS bundle has no import.meta.
  return join(dirname(createRequire(import.meta.url ?? __filename).resolve('@threadwright/durable')), name);
}
