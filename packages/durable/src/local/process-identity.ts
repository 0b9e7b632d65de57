import { execFile } from 'node:child_process';
import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { promisify } from 'node:util';

/*
 * An identity is "pid-source-digest". A pid can be used again, so the digest covers when the process started, as told by
 * /proc (source "p") or by ps ("s"). Where neither can be read, the identity is the pid alone.
 */

const ZOMBIE = 'zombie';

/** Each gives the start of a process, and throws if it cannot. */
const START_SOURCES: Record<string, (pid: number) => Promise<string>> = {
  async p(pid) {
    const stat = readFileSync(`/proc/${pid}/stat`, 'latin1');
    // The fields that follow the command's name, which may itself hold spaces and brackets.
    const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
    return fields[0] === 'Z' ? ZOMBIE : fields[19] + readFileSync('/proc/sys/kernel/random/boot_id', 'latin1');
  },
  async s(pid) {
    // Linux's ps works the time out from the clock, so its answer for one process can change.
    if (process.platform === 'linux') throw new Error('Only /proc is exact');
    const env = { LC_ALL: 'C', TZ: 'UTC' };
    const { stdout } = await promisify(execFile)('/bin/ps', ['-o', 'stat=', '-o', 'lstart=', '-p', `${pid}`], { env });
    const [state, ...start] = stdout.trim().split(/\s+/);
    return state!.startsWith('Z') ? ZOMBIE : start.join(' ');
  },
};

async function startDigest(source: string, pid: number): Promise<string | undefined> {
  const start = await START_SOURCES[source]?.(pid).catch(() => undefined);
  return start && createHash('sha256').update(start).digest('hex').slice(0, 8);
}

/** Linux gives a thread an id that works as a pid, so a consumer in a worker thread ends with that thread. */
function ownPid(): number {
  try {
    return Number.parseInt(readFileSync('/proc/thread-self/stat', 'latin1'), 10);
  } catch {
    return process.pid;
  }
}

export async function ownIdentity(): Promise<string> {
  const pid = ownPid();
  for (const source of Object.keys(START_SOURCES)) {
    const digest = await startDigest(source, pid);
    if (digest) return `${pid}-${source}-${digest}`;
  }
  return `${process.pid}`;
}

/** `'pid-in-use'` means that another process has the pid, and there is no telling whether it is the same one. */
export async function processState(identity: string): Promise<'running' | 'ended' | 'pid-in-use'> {
  const [pidText, source = '', digest] = identity.split('-');
  const pid = Number(pidText);
  const current = await startDigest(source, pid);
  if (current) return current === digest ? 'running' : 'ended';
  // A container that restarts gives its process the same pid again.
  if (!(pid > 0) || pid === process.pid) return 'ended';
  try {
    process.kill(pid, 0);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ESRCH') return 'ended';
  }
  return 'pid-in-use';
}
