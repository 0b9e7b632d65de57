import { poolStats } from '@threadwright/rxjs';
import { exhaustMap, type Observable, pairwise, type Subscription, takeUntil, tap, timer } from 'rxjs';
import type { RenderPool } from './render-pool.js';

type Drill = (pool: RenderPool, signal: AbortSignal) => Observable<unknown>;

const TICK_MS = 50;

const SECTION = `## Sizing a pool

A pool has a *core* size, a **maximum** and a [queue](#queues). Measure before you change any of them.

\`\`\`ts
const pool = new ThreadPoolExecutor<typeof tasks>({ tasks: new URL('./tasks.js', import.meta.url) });
for await (const html of pool.map('render', documents, { ordered: false })) console.log(\`\${html.length} bytes\`);
\`\`\`

`;

/** The dashboard shows how a drill's tasks end, so their futures have no more to say. */
function ignore(): void {}

/** Submits `count` documents of mixed sizes at each tick. */
function load(count: (tick: { threads: number; queued: number; finished: number }) => number): Drill {
  return (pool, signal) =>
    poolStats(pool, TICK_MS).pipe(
      pairwise(),
      tap(([before, now]) => {
        const finished = now.completedTaskCount - before.completedTaskCount;
        const wanted = count({ threads: now.maximumPoolSize, queued: now.queueSize, finished });
        // Under the caller-runs policy a submission renders here, and the server needs its share of the thread.
        const end = performance.now() + TICK_MS / 2;
        for (let made = 0; made < wanted && performance.now() < end; made++) {
          pool.submit('render', SECTION.repeat(10 + 60 * Math.random() ** 2), { signal }).catch(ignore);
        }
      }),
    );
}

/** Runs a faulty task, one at a time. It waits for room, so it works on a full pool and never meets the policy. */
function fault(name: 'spinForever' | 'exitThread' | 'throwError', everyMs: number): Drill {
  return (pool, signal) =>
    timer(0, everyMs).pipe(
      exhaustMap(() =>
        pool
          .submitWhenReady(name, undefined, { signal, priority: 9 })
          .then(({ future }) => future)
          .catch(ignore),
      ),
    );
}

/** Load follows what the pool gets through, so that a drill means the same on any machine. */
export const DRILLS = {
  steady: load(({ threads, queued }) => threads * (0.5 + 2 * Math.random()) - queued),
  overload: load(({ threads, finished }) => 1.5 * finished + threads),
  hang: fault('spinForever', 1000),
  crash: fault('exitThread', 300),
  fail: fault('throwError', 200),
} satisfies Record<string, Drill>;

export type DrillName = keyof typeof DRILLS;

/** The page's load and faults. Each runs once at a time, ends by itself, and takes its tasks with it. */
export class Drills {
  readonly #pool: RenderPool;
  readonly #stopping: Observable<void>;
  readonly #running = new Map<DrillName, Subscription>();

  constructor(pool: RenderPool, stopping: Observable<void>) {
    this.#pool = pool;
    this.#stopping = stopping;
  }

  get running(): DrillName[] {
    return [...this.#running.keys()];
  }

  start(name: DrillName, durationMs: number): void {
    if (this.#running.has(name)) return;
    const controller = new AbortController();
    const subscription = DRILLS[name](this.#pool, controller.signal)
      .pipe(takeUntil(timer(durationMs)), takeUntil(this.#stopping))
      .subscribe();
    this.#running.set(name, subscription);
    subscription.add(() => {
      this.#running.delete(name);
      controller.abort();
    });
  }

  stop(name: DrillName): void {
    this.#running.get(name)?.unsubscribe();
  }
}
