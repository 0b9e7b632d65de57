import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';

/** The memory in use once the main thread's garbage is collected. */
export function liveMemory(): NodeJS.MemoryUsage {
  // Set here and not on the command line, which threads would inherit.
  setFlagsFromString('--expose-gc');
  runInNewContext('gc(); gc()');
  return process.memoryUsage();
}
