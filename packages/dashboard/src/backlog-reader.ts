import { setTimeout as sleep } from 'node:timers/promises';
import { describeError } from '@threadwright/doctor';
import { InFlight } from './in-flight.js';
import type { BacklogContents, BacklogView } from './messages.js';
import type { ShownBacklog } from './options.js';

const PAGE_SIZE = 10;
/** A store that hangs must not hold one of the browser's few connections. */
const PATIENCE_MS = 1500;

async function contentsOf(backlog: ShownBacklog, offset: number): Promise<BacklogContents> {
  const [stored, letters] = await Promise.all([backlog.size(), backlog.deadLetters({ offset, limit: PAGE_SIZE + 1 })]);
  // Retries have emptied this page.
  if (letters.length === 0 && offset > 0) return contentsOf(backlog, 0);
  return {
    stored,
    deadLetters: letters
      .slice(0, PAGE_SIZE)
      .map(({ id, name, attempts, error }) => ({ id, name, attempts, error: describeError(error) })),
    previous: offset > 0 ? Math.max(0, offset - PAGE_SIZE) : null,
    next: letters.length > PAGE_SIZE ? offset + PAGE_SIZE : null,
  };
}

export class BacklogReader {
  readonly #backlogs: ReadonlyMap<string, ShownBacklog>;
  readonly #readings = new InFlight<string, BacklogView>();

  constructor(backlogs: ReadonlyMap<string, ShownBacklog>) {
    this.#backlogs = backlogs;
  }

  /** `offsets` has, for each backlog in order, where its page of dead letters starts. */
  read(offsets: readonly number[]): Promise<BacklogView[]> {
    return Promise.all(
      [...this.#backlogs].map(([name, backlog], at) => this.#readOne(name, backlog, offsets[at] ?? 0)),
    );
  }

  #readOne(name: string, backlog: ShownBacklog, offset: number): Promise<BacklogView> {
    const reading = this.#readings.join(`${offset} ${name}`, () =>
      contentsOf(backlog, offset).then(
        (contents) => ({ name, ...contents }),
        (error) => ({ name, problem: describeError(error) }),
      ),
    );
    return Promise.race([reading, sleep(PATIENCE_MS, { name, problem: 'Its store does not answer' }, { ref: false })]);
  }
}
