import { execFile } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';

const isKnown = (flag) => process.allowedNodeEnvironmentFlags.has(flag.split('=')[0]);

/** The flag that turns the permission model on, and those of `flags` that this Node has. */
export const permissionFlags = (flags) => [
  isKnown('--permission') ? '--permission' : '--experimental-permission',
  ...flags.filter(isKnown),
];

/** Adds a task and runs it in a process with these flags. Resolves to "ran", or to the first error. */
export async function runWithPermissions(store, flags) {
  const program = fileURLToPath(new URL('./one-task.mjs', import.meta.url));
  const run = promisify(execFile)(process.execPath, [...flags, program, JSON.stringify(store)], { timeout: 50_000 });
  return (await run).stdout.trim();
}
