import { type ChildProcess, fork } from 'node:child_process';
import { on, once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { type Contender, type Figures, nameOf, type Trial } from './row.js';

const LIMIT_MS = 60_000;

/** A running file of `programs/`. */
export class Program {
  readonly #child: ChildProcess;
  readonly #reports: AsyncIterator<Figures[]>;
  readonly #failure: Promise<string | undefined>;

  constructor(file: string, argument: object, nodeFlags: readonly string[], limitMs: number) {
    const child = fork(new URL(`../programs/${file}.js`, import.meta.url), [JSON.stringify(argument)], {
      execArgv: [...nodeFlags],
      // Pipes, whatever the benchmark's own output is: a terminal or a file would change what a start costs.
      stdio: ['ignore', 'pipe', 'pipe', 'ipc'],
      timeout: limitMs,
      killSignal: 'SIGKILL',
    });
    for (const stream of [child.stdout!, child.stderr!]) stream.pipe(process.stderr);
    this.#child = child;
    this.#reports = on(child, 'message');
    // Not 'close', which never comes after `disconnect()`.
    this.#failure = Promise.all([once(child, 'exit'), once(child, 'disconnect')]).then(([[code, signal]]) => {
      if (child.killed) return `did not end in ${limitMs / 1000} s`;
      return code === 0 ? undefined : `ended with ${signal ?? `exit code ${code}`}`;
    });
  }

  async nextReport(): Promise<Figures> {
    const next = await Promise.race([this.#reports.next(), this.#failure]);
    if (typeof next !== 'object') throw new Error(next ?? 'ended without a report');
    return next.value[0];
  }

  ask(): Promise<Figures> {
    this.#child.send('report');
    return this.nextReport();
  }

  /** Resolves once the process has ended well. */
  async ended(): Promise<void> {
    const failure = await this.#failure;
    if (failure) throw new Error(failure);
  }

  /** Ends a program that would run for ever. */
  stop(): Promise<void> {
    if (this.#child.connected) this.#child.disconnect();
    return this.ended();
  }

  /** The report of a program that makes one and ends. */
  async result(): Promise<Figures> {
    const figures = await this.nextReport();
    await this.ended();
    return figures;
  }
}

export type Start = (file: string, input: unknown) => Program;

export function starter(contender: string, { durationMs }: Trial, nodeFlags: readonly string[] = []): Start {
  return (file, input) => new Program(file, { contender, input }, nodeFlags, LIMIT_MS + 10 * durationMs);
}

/** The contenders of a row that `startsPrograms`. */
export function programsOf(
  setups: readonly Pick<Contender, 'library' | 'settings'>[],
  measure: (start: Start, trial: Trial) => Promise<Figures>,
): Contender[] {
  return setups.map(({ library, settings }) => ({
    library,
    settings,
    run: (trial, nodeFlags) => measure(starter(nameOf({ library, settings }), trial, nodeFlags), trial),
  }));
}

/** A new folder, which is removed when the benchmark ends. */
export function scratchFolder(): string {
  const folder = mkdtempSync(join(tmpdir(), 'threadwright-bench-'));
  process.once('exit', () => rmSync(folder, { recursive: true }));
  return folder;
}
