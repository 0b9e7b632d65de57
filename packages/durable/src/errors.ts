import { inspect } from 'node:util';

/** `instanceof` goes by code, so it holds between the `import` and `require` copies of this package. */
const hasCode = (value: unknown, code: string): boolean => (value as { code?: unknown } | null)?.code === code;

/** The task went to the backlog, and is stored. It will run later, with no future to tell. */
export class BackloggedError extends Error {
  override readonly name = 'BackloggedError';
  readonly code = 'ERR_THREADWRIGHT_BACKLOGGED';
  readonly id: string;

  static override [Symbol.hasInstance](value: unknown): boolean {
    return hasCode(value, 'ERR_THREADWRIGHT_BACKLOGGED');
  }

  constructor(taskName: string, id: string) {
    super(`Task "${taskName}" went to the backlog as ${id}, and will run later`);
    this.id = id;
  }
}

/** The input or an option cannot outlive the process, or the input is past a limit. Nothing was stored. */
export class UnstorableInputError extends Error {
  override readonly name = 'UnstorableInputError';
  readonly code = 'ERR_THREADWRIGHT_UNSTORABLE';

  static override [Symbol.hasInstance](value: unknown): boolean {
    return hasCode(value, 'ERR_THREADWRIGHT_UNSTORABLE');
  }
}

/** The store is full, damaged, unreachable or closed. */
export class BacklogStoreError extends Error {
  override readonly name = 'BacklogStoreError';
  readonly code = 'ERR_THREADWRIGHT_BACKLOG_STORE';
  /** The refused or rescued task that could not be stored, since its submitter may have kept no copy. */
  declare readonly task?: { readonly name: string; readonly input: unknown };

  static override [Symbol.hasInstance](value: unknown): boolean {
    return hasCode(value, 'ERR_THREADWRIGHT_BACKLOG_STORE');
  }
}

/** A stored task was running when its process died, or stalled for so long that it lost its lease. */
export class ProcessDiedError extends Error {
  override readonly name = 'ProcessDiedError';
  readonly code = 'ERR_THREADWRIGHT_PROCESS_DIED';

  static override [Symbol.hasInstance](value: unknown): boolean {
    return hasCode(value, 'ERR_THREADWRIGHT_PROCESS_DIED');
  }
}

export const messageOf = (error: unknown): string =>
  typeof (error as Error | null)?.message === 'string' ? (error as Error).message : inspect(error);
