import type { Timer } from './crew.js';
import type { Pool } from './pool.js';

const LOOKS_PER_KEEP_ALIVE = 16;

/** Out of line, so that the closure holds the weak reference and nothing else. */
function lookThrough(reference: WeakRef<KeepAlive>): () => void {
  return () => reference.deref()?.look();
}

/**
 * Retires threads that stay idle. It samples their counts instead of reading the clock for each task, so a thread may
 * stay up to an eighth longer than `keepAliveMs`, and never less. Its timer does not hold the pool.
 */
export class KeepAlive {
  private readonly pool: Pool;
  private timer: Timer | undefined = undefined;

  constructor(pool: Pool) {
    this.pool = pool;
  }

  /** Call this after the pool grows. */
  watch(): void {
    const { clock, settings } = this.pool;
    if (this.timer !== undefined || !this.mayShrink() || settings.keepAliveMs === Infinity) return;
    this.timer = clock.setTimer(
      lookThrough(new WeakRef(this)),
      Math.max(1, settings.keepAliveMs / LOOKS_PER_KEEP_ALIVE),
      false,
    );
  }

  /** Call this after the settings change. */
  restart(): void {
    this.timer?.cancel();
    this.timer = undefined;
    this.watch();
  }

  look(): void {
    const { clock, crew, roster, workload } = this.pool;
    this.timer = undefined;
    crew.collect();
    const now = clock.now();
    for (const worker of roster.newestFirst()) {
      if (worker.completed !== worker.completedWhenSeen || crew.taskOf(worker) !== undefined) {
        worker.completedWhenSeen = worker.completed;
        worker.idleSince = now;
      } else if (now - worker.idleSince >= this.pool.settings.keepAliveMs) {
        if (this.mayShrink() && workload.size < roster.size) roster.dismiss(worker, 'idle');
      }
    }
    this.watch();
  }

  private mayShrink(): boolean {
    const { roster, settings } = this.pool;
    return roster.size > (settings.allowCoreThreadTimeOut ? 0 : settings.corePoolSize);
  }
}
