import { type ExecFileException, execFile } from 'node:child_process';
import { basename } from 'node:path';
import { promisify } from 'node:util';
import { verifyModule } from './files.js';
import { DAMAGED } from './store-error.js';

const CRASH_SIGNALS = ['SIGABRT', 'SIGBUS', 'SIGSEGV'];
/** Ctrl-C, or a service manager's stop, reaches the child too, and that is when the store is needed most. */
const MOST_TRIES = 5;
/** Under Yarn's Plug'n'Play, no package can be found without these. */
const YARN_LOADERS = /--[\w-]+ (?:"[^"]*\.pnp\.[^"]*"|[^\s"]*\.pnp\.\S*)/g;

/**
 * False if running `process.execPath` could start the application again: in a single executable, in what another packager
 * made, or in Electron, where a fuse can turn ELECTRON_RUN_AS_NODE off.
 */
export function executableIsNode(): boolean {
  if (process.versions.electron || !/^node(js)?[-\d.]*(\.exe)?$/i.test(basename(process.execPath))) return false;
  return !process.getBuiltinModule?.('node:sea')?.isSea();
}

/** Runs `verify.ts` on the store, and throws what it finds wrong. */
export async function verifyInChild(directory: string): Promise<void> {
  // The application's preloads and debugger are not for this program.
  const NODE_OPTIONS = process.env.NODE_OPTIONS?.match(YARN_LOADERS)?.join(' ') ?? '';
  const env = { ...process.env, NODE_OPTIONS };
  for (let tries = 1; ; tries++) {
    try {
      const run = promisify(execFile)(process.execPath, ['-', directory], { env });
      // On stdin, since a bundler may have made the module a `data:` URL that is too long for an argument. A child that
      // dies before it reads this is reported below.
      run.child.stdin?.on('error', () => {}).end(`import(${JSON.stringify(verifyModule())})`);
      const { stdout } = await run;
      if (stdout) throw new Error(stdout.trim());
      return;
    } catch (error) {
      const { signal } = error as ExecFileException;
      if (!signal) throw error;
      if (CRASH_SIGNALS.includes(signal)) throw new Error(`${DAMAGED}: reading it ended a process with ${signal}`);
      if (tries === MOST_TRIES) throw new Error(`the process that checks it was ended by ${signal}, ${tries} times`);
    }
  }
}
