import { writeSync } from 'node:fs';
import timers from 'node:timers';
import { Worker } from 'node:worker_threads';
import { killTarget } from '../process-group.js';
import { LIFELINE } from '../wire/format.js';

/** How long pending writes have to finish, where a timer or a connection would keep the child alive for good. */
const SETTLE_MS = 100;

// Taken before a task can replace them.
const { setTimeout } = timers;
const exit = process.exit.bind(process);

export function dieWithOwner(): void {
  process.kill(killTarget(process.pid), 'SIGKILL');
}

/** The owner has closed its pipe. If it is still there, it is exiting normally and waits for this process to do so. */
export function exitWithOwner(): void {
  try {
    writeSync(LIFELINE, '.');
  } catch {
    dieWithOwner();
  }
  setTimeout(() => exit(0), SETTLE_MS).unref();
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
