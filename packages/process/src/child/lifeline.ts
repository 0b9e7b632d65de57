import { Worker } from 'node:worker_threads';
import { killTarget } from '../process-group.js';
import { LIFELINE } from '../wire/format.js';

export function dieWithOwner(): void {
  process.kill(killTarget(process.pid), 'SIGKILL');
}

/** A task in a loop or a native call holds the main thread, so another thread watches for the owner's end. */
export function watchLifeline(): void {
  const watch = `new (process.getBuiltinModule('node:net').Socket)({ fd: ${LIFELINE}, writable: false })
    .on('error', () => {})
    .on('close', () => process.kill(${killTarget(process.pid)}, 'SIGKILL'))
    .resume();`;
  // With no flags and no environment, it loads none of the application's preloaded modules.
  new Worker(watch, { eval: true, name: 'lifeline', execArgv: [], env: {}, stdout: true, stderr: true }).unref();
}
