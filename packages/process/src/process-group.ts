/**
 * Whether each child leads a process group of its own. That keeps a terminal's Ctrl-C from it, even while it starts, and
 * lets one signal end whatever its tasks have spawned. Windows has no such groups.
 */
export const LEADS_GROUP = process.platform !== 'win32';

/** What to pass to `process.kill` to end the child with that id. */
export function killTarget(pid: number): number {
  return LEADS_GROUP ? -pid : pid;
}
