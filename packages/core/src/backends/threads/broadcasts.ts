import type { BroadcastEnd, ThreadModule } from '../../api/plugin.js';
import { CancellationError } from '../../errors.js';
import { AsyncContext } from '../../platform/async-context.js';
import type { Timer } from '../../platform/clock.js';
import { moduleUrl } from '../../platform/module-url.js';
import type { BackendEvents } from '../../pool/backend.js';
import { ignore } from '../../pool/future.js';
import type { OwnerMessage, SetupStep } from '../../transport/protocol.js';
import { locateUncopyable } from '../../uncopyable.js';
import { pack } from '../../values/index.js';

/** A thread, as far as its set-up steps go. */
export interface StepTaker {
  readonly steps: Set<number>;
  readonly worker: { readonly exitReason: unknown; readonly isKilled: boolean; readonly isLoading: boolean };
  send(message: OwnerMessage): void;
}

/** A broadcast that some thread has yet to run. */
interface Broadcast {
  readonly step: SetupStep & { readonly kind: 'broadcast' };
  readonly key: string | undefined;
  readonly results: unknown[];
  readonly hold: Timer;
  readonly asyncContext: AsyncContext;
  end(status: BroadcastEnd['status'], value: unknown): void;
}

/** The set-up steps that every thread takes, also one that starts later: broadcasts, and plugins' modules. */
export class Broadcasts {
  private readonly events: BackendEvents;
  private readonly threads: ReadonlyMap<number, StepTaker>;
  private readonly intakeChanged: () => void;
  private readonly installs = new Map<SetupStep, ThreadModule>();
  /** Broadcasts that have succeeded, in order, by key or else by id. */
  private readonly replays = new Map<string | number, SetupStep>();
  private readonly pending = new Map<number, Broadcast>();
  private lastId = 0;

  constructor(events: BackendEvents, threads: ReadonlyMap<number, StepTaker>, intakeChanged: () => void) {
    this.events = events;
    this.threads = threads;
    this.intakeChanged = intakeChanged;
  }

  get hasPending(): boolean {
    return this.pending.size > 0;
  }

  /** What the threads have that a caller would lack. */
  get threadState(): string | undefined {
    if (this.replays.size > 0 || this.hasPending) return 'the threads have run a broadcast';
    return [...this.installs.values()].some(({ optional }) => !optional)
      ? "the threads have a plugin's set-up"
      : undefined;
  }

  forNewThread(): { installs: SetupStep[]; replays: SetupStep[] } {
    return { installs: [...this.installs.keys()], replays: [...this.replays.values()] };
  }

  /** Call this after the start message. */
  join(thread: StepTaker): void {
    for (const { step } of this.pending.values()) this.give(thread, step);
  }

  /** Called outside an operation, as is what it returns. */
  install(module: ThreadModule): () => void {
    const { operations } = this.events;
    const url = moduleUrl("A plugin's thread.module", module.module, ['file:', 'data:']);
    const step: SetupStep = {
      id: ++this.lastId,
      required: true,
      kind: 'install',
      module: url,
      options: pack(module.options),
    };
    operations.run(() => {
      this.giveToAll(step);
      this.installs.set(step, module);
    });
    return () =>
      operations.post(() => {
        this.installs.delete(step);
        this.giveToAll({ id: ++this.lastId, required: false, kind: 'uninstall', installId: step.id });
      });
  }

  /** Called outside an operation. */
  start(name: string, input: unknown, key: string | undefined, ended: (end: BroadcastEnd) => void): Promise<unknown[]> {
    const { operations } = this.events;
    let end!: Broadcast['end'];
    const promise = new Promise<unknown[]>((resolve, reject) => {
      end = (status, value) => {
        (status === 'fulfilled' ? resolve : reject)(value as unknown[]);
        ended({ status, error: status === 'fulfilled' ? undefined : value });
        if (status === 'cancelled') promise.catch(ignore);
      };
    });
    try {
      const step = { id: ++this.lastId, required: false, kind: 'broadcast', name, input: pack(input) } as const;
      operations.run(() => {
        const hold = operations.setTimer(() => this, Infinity);
        this.pending.set(step.id, {
          step,
          key,
          results: [],
          hold,
          asyncContext: new AsyncContext('ThreadwrightBroadcast'),
          end,
        });
        this.giveToAll(step);
      });
    } catch (error) {
      end('failed', locateUncopyable(error, 'input', name));
    }
    return promise;
  }

  /** The async context of the broadcast that a thread is running. A replay, which is part of its start, has none. */
  asyncContextOn({ worker, steps: [id] }: StepTaker): AsyncContext | undefined {
    return worker.isLoading || id === undefined ? undefined : this.pending.get(id)?.asyncContext;
  }

  /** Cancels the broadcasts that have not run everywhere, as `shutdownNow` does tasks. */
  interrupt(): void {
    const message = `Pool "${this.events.name}" was stopped before a broadcast had finished`;
    for (const thread of this.threads.values()) if (thread.steps.size > 0) thread.send({ type: 'stop', message });
    for (const broadcast of this.pending.values()) this.end(broadcast, 'cancelled', new CancellationError(message));
  }

  done(thread: StepTaker, id: number, succeeded: boolean, value: unknown): void {
    thread.steps.delete(id);
    const broadcast = this.pending.get(id);
    if (broadcast === undefined) return;
    if (!succeeded) {
      this.end(broadcast, 'failed', value);
      return;
    }
    broadcast.results.push(value);
    this.settleIfRunEverywhere(broadcast);
  }

  /** Fails the broadcast that a thread was running when it died, if it had no task. True if there was one. */
  blame(thread: StepTaker, error: Error): boolean {
    const [id] = thread.steps;
    const broadcast = id === undefined ? undefined : this.pending.get(id);
    if (broadcast !== undefined) this.end(broadcast, 'failed', error);
    return broadcast !== undefined;
  }

  /** After a failed start, fails the broadcasts that no other thread has been given. True if there were any. */
  failIfStranded(error: Error): boolean {
    const stranded = [...this.pending.values()].filter(
      (broadcast) => broadcast.results.length === 0 && !this.isAwaited(broadcast),
    );
    for (const broadcast of stranded) this.end(broadcast, 'failed', error);
    return stranded.length > 0;
  }

  /** Call this after an operation. A pool that then has no thread is shut down, and will start none. */
  review(): void {
    const { name, threadCount } = this.events;
    for (const broadcast of this.pending.values()) {
      if (this.settleIfRunEverywhere(broadcast) || threadCount > 0 || this.isAwaited(broadcast)) continue;
      const error = new CancellationError(
        `Pool "${name}" stopped before broadcast "${broadcast.step.name}" had finished`,
      );
      this.end(broadcast, 'failed', error);
    }
  }

  private isAwaited({ step }: Broadcast): boolean {
    for (const { worker, steps } of this.threads.values()) if (!worker.isKilled && steps.has(step.id)) return true;
    return false;
  }

  private settleIfRunEverywhere(broadcast: Broadcast): boolean {
    if (broadcast.results.length === 0 || this.isAwaited(broadcast)) return false;
    const key = broadcast.key ?? broadcast.step.id;
    this.replays.delete(key);
    this.replays.set(key, { ...broadcast.step, required: true });
    this.end(broadcast, 'fulfilled', broadcast.results);
    return true;
  }

  private end(broadcast: Broadcast, status: BroadcastEnd['status'], value: unknown): void {
    this.pending.delete(broadcast.step.id);
    broadcast.hold.cancel();
    broadcast.end(status, value);
  }

  private giveToAll(step: SetupStep): void {
    try {
      // A leaving thread that holds up an earlier broadcast holds up this one too, so that they are replayed in order.
      for (const thread of this.threads.values())
        if (thread.worker.exitReason === undefined || thread.steps.size > 0) this.give(thread, step);
    } finally {
      this.intakeChanged();
    }
  }

  private give(thread: StepTaker, step: SetupStep): void {
    try {
      thread.send({ type: 'step', step });
      thread.steps.add(step.id);
    } catch (error) {
      // This kind of thread cannot be sent the value.
      const broadcast = this.pending.get(step.id);
      if (broadcast !== undefined) this.end(broadcast, 'failed', locateUncopyable(error, 'input', broadcast.step.name));
      else if (step.kind === 'install') throw error;
    }
  }
}
