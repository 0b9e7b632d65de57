import { inNeutralContext } from '../../platform/async-context.js';
import { ensureStack } from '../../platform/stack.js';
import { clearInterval, setInterval } from '../../platform/timers.js';

const TICK_MS = 100;

/**
 * One timer for as long as tasks are out, which holds the pool and, if asked, the process. It stops at a tick that finds
 * none, so that light traffic does not make a timer for each task.
 */
export class Watchdog {
  private timer: NodeJS.Timeout | undefined = undefined;
  private keepsProcessAlive = false;
  private readonly tick: () => void;

  /** `look` returns whether any task is out. */
  constructor(look: () => boolean) {
    this.tick = () => look() || this.stop();
  }

  run(keepsProcessAlive: boolean): void {
    if (this.timer !== undefined && keepsProcessAlive === this.keepsProcessAlive) return;
    if (this.timer === undefined) ensureStack();
    this.timer ??= inNeutralContext(() => setInterval(this.tick, TICK_MS));
    if (keepsProcessAlive) this.timer.ref();
    else this.timer.unref();
    this.keepsProcessAlive = keepsProcessAlive;
  }

  /** Call this when no task is out. */
  idle(): void {
    if (this.keepsProcessAlive) this.run(false);
  }

  stop(): void {
    clearInterval(this.timer);
    this.timer = undefined;
    this.keepsProcessAlive = false;
  }
}
