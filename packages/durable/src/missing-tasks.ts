import { messageOf } from './errors.js';

/** A pool can load its task module afresh, so a name counts as missing only for this long. */
const RECHECK_MS = 5_000;
const REPORT_AGAIN_MS = 60_000;
const LEAST_DELAY_MS = 1_000;
/** Postponed tasks come back this far apart, so that however many there are, they leave time for the others. */
const SPACING_MS = 1;

/** True for the pool's own error about this name. A task that passes one on about another name has simply failed. */
export function saysTaskIsMissing(error: unknown, name: string): boolean {
  const code = (error as { code?: unknown } | null)?.code;
  return code === 'ERR_THREADWRIGHT_UNKNOWN_TASK' && messageOf(error).includes(`"${name}"`);
}

/** The names that one pool's task module lacks. Their tasks wait in the store for a process that has them. */
export class MissingTasks {
  readonly #names = new Map<string, { seenAt: number; reportedAt: number }>();
  #lastDueAt = 0;

  has(name: string): boolean {
    const missing = this.#names.get(name);
    return missing !== undefined && performance.now() - missing.seenAt < RECHECK_MS;
  }

  /** Returns true if it is time to report the name. */
  add(name: string): boolean {
    const now = performance.now();
    const reportedAt = this.#names.get(name)?.reportedAt ?? -Infinity;
    const report = now - reportedAt >= REPORT_AGAIN_MS;
    this.#names.set(name, { seenAt: now, reportedAt: report ? now : reportedAt });
    return report;
  }

  /** How long one more task should stay in the store before it is leased again. */
  nextDelayMs(): number {
    const now = performance.now();
    this.#lastDueAt = Math.max(this.#lastDueAt + SPACING_MS, now + LEAST_DELAY_MS);
    return Math.ceil(this.#lastDueAt - now);
  }
}
