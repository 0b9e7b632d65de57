import type { Executor, Plugin, Thread, ThreadFactory, UnstartedTask } from '@threadwright/core';
import type { Fatal } from './job.js';
import type { Random } from './random.js';

export const MOST_THREADS = 4;
const FATAL: readonly Fatal[] = ['hang', 'exit', 'throw-stray', 'reject-stray'];

/** Resizes and controls the pool and kills its threads, and counts what came of it. */
export class Saboteur {
  readonly controls = { resizes: 0, pauses: 0, 'cancelled queues': 0, recyclings: 0 };
  /** Threads that died, by the pool's own account. */
  readonly deaths = { crashed: 0, killed: 0, 'start-failed': 0 };
  private readonly threads = new Map<string, Thread>();
  private readonly random: Random;

  constructor(random: Random) {
    this.random = random;
  }

  get kills(): number {
    return Object.values(this.deaths).reduce((sum, count) => sum + count);
  }

  readonly plugin: Plugin = {
    onThreadExit: ({ name }, { reason }) => {
      this.threads.delete(name);
      if (reason in this.deaths) this.deaths[reason as keyof Saboteur['deaths']]++;
    },
  };

  /** Keeps a handle on each thread, to kill it behind the pool's back. */
  tap(factory: ThreadFactory): ThreadFactory {
    return {
      newThread: (request) => {
        const thread = factory.newThread(request);
        this.threads.set(request.name, thread);
        return thread;
      },
    };
  }

  resize(pool: Executor): void {
    const maximumPoolSize = 1 + this.random(MOST_THREADS);
    pool.reconfigure({
      maximumPoolSize,
      corePoolSize: 1 + this.random(maximumPoolSize),
      queueCapacity: 2 ** (4 + this.random(9)),
    });
    this.controls.resizes++;
  }

  /** Uses the controls in turn. Returns the tasks that this has taken out of the queue. */
  control(pool: Executor): UnstartedTask[] {
    const { controls } = this;
    if (controls.pauses === controls.recyclings) {
      controls.pauses++;
      pool.pause();
      setTimeout(() => pool.resume(), this.random(10));
    } else if (controls['cancelled queues'] === controls.recyclings) {
      controls['cancelled queues']++;
      return pool.cancelQueued();
    } else {
      controls.recyclings++;
      // It rejects if a replacement is killed while it starts.
      pool.recycleThreads().catch((error) => pool.reportError(error));
    }
    return [];
  }

  /** Kills a thread at whatever instruction it has reached, or returns a behaviour with which a task will. */
  strike(pool: Executor): Fatal | undefined {
    const fatal = FATAL[this.random(2 * FATAL.length)];
    const sparesStarting = this.random(20) > 0;
    const choice = this.random(MOST_THREADS);
    if (fatal !== undefined) return fatal;
    const victims = pool.threads().filter(({ state }) => !(sparesStarting && state === 'starting'));
    if (victims.length > 0) this.threads.get(victims[choice % victims.length]!.name)?.terminate();
    return undefined;
  }
}
