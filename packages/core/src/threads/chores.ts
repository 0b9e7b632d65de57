import type { ThreadModule } from '../api/plugin.js';
import type { Chore } from '../channel/mail.js';
import { CancellationError } from '../errors.js';
import type { Timer } from '../pool/crew.js';
import { RUNNING } from '../pool/lifecycle.js';
import { ignore } from '../pool/outcomes.js';
import { locateUncopyable } from '../uncopyable.js';
import { pack } from '../values/index.js';
import type { Member } from './member.js';
import { moduleUrl } from './module-url.js';
import type { ThreadCrew } from './thread-crew.js';

/** A broadcast that some thread has yet to run. */
interface Broadcast {
  readonly chore: Chore & { readonly kind: 'broadcast' };
  readonly key: string | undefined;
  readonly results: unknown[];
  readonly hold: Timer;
  readonly promise: Promise<unknown[]>;
  resolve(results: unknown[]): void;
  reject(error: unknown): void;
}

/** What every thread does between tasks, also a thread that starts later: broadcasts, and plugins' modules. */
export class Chores {
  private readonly crew: ThreadCrew;
  private readonly installs = new Map<Chore, ThreadModule>();
  /** Broadcasts that have succeeded, in order, by key or else by id. */
  private readonly replays = new Map<string | number, Chore>();
  private readonly pending = new Map<number, Broadcast>();
  private lastId = 0;

  constructor(crew: ThreadCrew) {
    this.crew = crew;
  }

  /** What the threads have that a caller would lack. */
  get threadState(): string | undefined {
    if (this.replays.size > 0 || this.pending.size > 0) return 'the threads have run a broadcast';
    return [...this.installs.values()].some(({ optional }) => !optional)
      ? "the threads have a plugin's set-up"
      : undefined;
  }

  forNewThread(): { installs: Chore[]; replays: Chore[] } {
    return { installs: [...this.installs.keys()], replays: [...this.replays.values()] };
  }

  /** Call this after the start mail. */
  join(member: Member): void {
    for (const { chore } of this.pending.values()) this.give(member, chore);
  }

  install(module: ThreadModule): () => void {
    const chore: Chore = {
      id: ++this.lastId,
      required: true,
      kind: 'install',
      module: moduleUrl("A plugin's thread.module", module.module, ['file:', 'data:']),
      options: pack(module.options),
    };
    this.installs.set(chore, module);
    this.giveToAll(chore);
    return () => {
      this.installs.delete(chore);
      this.giveToAll({ id: ++this.lastId, required: false, kind: 'uninstall', installId: chore.id });
    };
  }

  broadcast(name: string, input: unknown, key: string | undefined): Promise<unknown[]> {
    const { pool } = this.crew;
    let resolve!: Broadcast['resolve'];
    let reject!: Broadcast['reject'];
    const promise = new Promise<unknown[]>((...settlers) => ([resolve, reject] = settlers));
    try {
      const chore = { id: ++this.lastId, required: false, kind: 'broadcast', name, input: pack(input) } as const;
      const hold = pool.setTimer(() => this, Infinity);
      this.pending.set(chore.id, { chore, key, results: [], hold, promise, resolve, reject });
      this.giveToAll(chore);
      if (pool.roster.size === 0) pool.roster.add();
    } catch (error) {
      reject(locateUncopyable(error, 'input', name));
    }
    return promise;
  }

  /** Cancels the broadcasts that have not run everywhere, as `shutdownNow` does tasks. */
  interrupt(): void {
    const message = `Pool "${this.crew.pool.name}" was stopped before a broadcast had finished`;
    for (const { chores, connection } of this.crew.members.values())
      if (chores.size > 0) connection.send({ type: 'stop', message });
    for (const broadcast of this.pending.values()) {
      broadcast.promise.catch(ignore);
      this.fail(broadcast, new CancellationError(message));
    }
  }

  done(member: Member, id: number, succeeded: boolean, value: unknown): void {
    member.chores.delete(id);
    const broadcast = this.pending.get(id);
    if (broadcast === undefined) return;
    if (!succeeded) this.fail(broadcast, value);
    else {
      broadcast.results.push(value);
      this.settleIfRunEverywhere(broadcast);
    }
  }

  /** The broadcast that a thread was running when it died, if it had no task. True if there was one. */
  blame(member: Member, error: Error): boolean {
    const [id] = member.chores;
    const broadcast = id === undefined ? undefined : this.pending.get(id);
    if (broadcast !== undefined) this.fail(broadcast, error);
    return broadcast !== undefined;
  }

  /** After a failed start, fails the broadcasts that no other thread has been given. True if there were any. */
  failIfStranded(error: Error): boolean {
    const stranded = [...this.pending.values()].filter(
      (broadcast) => broadcast.results.length === 0 && !this.isAwaited(broadcast),
    );
    for (const broadcast of stranded) this.fail(broadcast, error);
    return stranded.length > 0;
  }

  /** Call this after a thread has gone, and its replacement, if any, has been added. */
  review(): void {
    const { roster, lifecycle, name } = this.crew.pool;
    for (const broadcast of this.pending.values()) {
      if (this.settleIfRunEverywhere(broadcast) || roster.size > 0 || this.isAwaited(broadcast)) continue;
      if (lifecycle.state === RUNNING) roster.add();
      else
        this.fail(
          broadcast,
          new CancellationError(`Pool "${name}" stopped before broadcast "${broadcast.chore.name}" had finished`),
        );
    }
  }

  private isAwaited({ chore }: Broadcast): boolean {
    return [...this.crew.members.values()].some((member) => !member.worker.killed && member.chores.has(chore.id));
  }

  private settleIfRunEverywhere(broadcast: Broadcast): boolean {
    if (broadcast.results.length === 0 || this.isAwaited(broadcast)) return false;
    const key = broadcast.key ?? broadcast.chore.id;
    this.replays.delete(key);
    this.replays.set(key, { ...broadcast.chore, required: true });
    this.end(broadcast).resolve(broadcast.results);
    return true;
  }

  private fail(broadcast: Broadcast, error: unknown): void {
    this.end(broadcast).reject(error);
  }

  private end(broadcast: Broadcast): Broadcast {
    this.pending.delete(broadcast.chore.id);
    broadcast.hold.cancel();
    return broadcast;
  }

  private giveToAll(chore: Chore): void {
    try {
      // A leaving thread that holds up an earlier broadcast holds up this one too, so that they are replayed in order.
      for (const member of this.crew.members.values())
        if (member.worker.exitReason === undefined || member.chores.size > 0) this.give(member, chore);
    } finally {
      this.crew.dispatcher.recount();
    }
  }

  private give(member: Member, chore: Chore): void {
    try {
      member.connection.send({ type: 'chore', chore });
      member.chores.add(chore.id);
    } catch (error) {
      // This kind of thread cannot be sent the value.
      const broadcast = this.pending.get(chore.id);
      if (broadcast !== undefined) this.fail(broadcast, locateUncopyable(error, 'input', broadcast.chore.name));
      else if (chore.kind === 'install') {
        this.installs.delete(chore);
        throw error;
      }
    }
  }
}
