/** How many looks go between readings of the clock. */
const LOOKS_PER_READING = 16;
const MOST_SKIPS = 64;
/** With this long between waits, traffic is so light that the other side is asleep, or tasks so long that a sleep is cheap. */
const QUIET_MS = 1;

/**
 * Waits by spinning, for as long as that pays. Sleeping and waking cost tens of microseconds, so a spin that finds
 * something saves that. After one that does not, it sits out ever more turns.
 */
export class Spinner {
  private readonly found: () => boolean;
  private readonly now: () => number;
  private readonly limitMs: number;
  private misses = 0;
  private skipsLeft = 0;
  private lastAskedAt = -Infinity;

  constructor(found: () => boolean, now: () => number, limitMs: number) {
    this.found = found;
    this.now = now;
    this.limitMs = limitMs;
  }

  spin(): boolean {
    if (this.skipsLeft > 0) {
      this.skipsLeft--;
      return false;
    }
    const now = this.now();
    const isQuiet = now - this.lastAskedAt > QUIET_MS;
    this.lastAskedAt = now;
    if (isQuiet) return false;
    const until = now + this.limitMs;
    do {
      for (let look = 0; look < LOOKS_PER_READING; look++) {
        if (this.found()) {
          this.misses = 0;
          return true;
        }
      }
    } while (this.now() < until);
    // One miss is forgiven: it is usually a garbage collection on the other side.
    this.skipsLeft = Math.min(MOST_SKIPS, 2 ** Math.min(this.misses++, 30) - 1);
    return false;
  }
}
