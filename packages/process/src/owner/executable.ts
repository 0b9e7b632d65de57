import { writeSync } from 'node:fs';
import { STARTED_BY } from '../setup.js';

/**
 * The variables that make `process.execPath` run a script as Node does. Throws if it would run the application again,
 * whose pool would then start another, without end.
 */
export function envToRunAsNode(): NodeJS.Dict<string> {
  const runtime = ['Bun', 'Deno'].find((name) => name.toLowerCase() in process.versions);
  if (runtime) {
    throw new Error(
      `childProcesses() cannot work on ${runtime}, which does not give a child its script and its extra pipes as ` +
        'Node does. Use workerThreads()',
    );
  }
  if (process.getBuiltinModule('node:sea')?.isSea()) {
    throw new Error(
      'childProcesses() cannot work in a single executable application, whose binary runs nothing but the ' +
        'application. Use workerThreads()',
    );
  }
  // Other packagers, and Electron without its runAsNode fuse, show only now. This copy must not stay behind.
  if (process.env[STARTED_BY] === String(process.ppid)) {
    writeSync(
      2,
      `childProcesses() ran ${process.execPath}, and that started a pool of processes before it read its script. ` +
        'Either it runs nothing but the application, or a preloaded module starts the pool. Use workerThreads()\n',
    );
    process.exit(1);
  }
  return { [STARTED_BY]: String(process.pid), ...(process.versions.electron && { ELECTRON_RUN_AS_NODE: '1' }) };
}
