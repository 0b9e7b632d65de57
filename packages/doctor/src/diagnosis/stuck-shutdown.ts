import { formatThread } from '../dump/format.js';
import { threadDump } from '../dump/thread-dump.js';
import { duration } from '../text.js';
import type { Finding, Verdict } from './finding.js';
import type { Observation } from './observation.js';

async function obstacle({ pool }: Observation): Promise<{ evidence: string; remedy: string }> {
  if (pool.state === 'tidying') {
    return {
      evidence: "It waits for a plugin's terminated hook.",
      remedy: 'Find the plugin whose terminated hook does not settle, and give it a deadline.',
    };
  }
  const { threads } = (await threadDump(pool)).pools[0]!;
  if (threads.length === 0) {
    return {
      evidence: 'No thread is left. It waits for a task that runs on its caller, or that is being stored elsewhere.',
      remedy: 'Check the tasks that callerRunsPolicy started, and the store behind the rejection policy.',
    };
  }
  return {
    evidence: `It waits for:\n${threads.map(formatThread).join('\n')}`,
    remedy:
      pool.state === 'shutdown'
        ? 'shutdown() and close() wait with no deadline. Use shutdownGracefully({ timeoutMs }), and give tasks a timeoutMs.'
        : 'The work ignores its interrupt. Heed context.signal and keep interruptGraceMs finite. A native call can be killed only in a child process.',
  };
}

export async function stuckShutdown(seen: Observation, earlier: readonly Finding[]): Promise<Verdict> {
  const { pool, firstState } = seen;
  const progressed = pool.state !== firstState || seen.finished > 0;
  if (firstState === 'running' || firstState === 'terminated' || progressed) return undefined;
  // One that goes on needs no second dump.
  const known = earlier.find(({ code }) => code === 'stuck-shutdown');
  if (known) return known;
  const { evidence, remedy } = await obstacle(seen);
  return {
    code: 'stuck-shutdown',
    severity: 'critical',
    summary: 'The pool is shut down, but is not getting nearer to termination.',
    evidence: `It stayed in state '${firstState}' for ${duration(seen.elapsedMs)}, with ${seen.last.queueSize} queued and nothing finished. ${evidence}`,
    remedy,
  };
}
