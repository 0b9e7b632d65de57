import { checkOption, checkOptions, type Executor, optionRules } from '@threadwright/core';
import type { AnyRequest } from './http.js';
import type { Control } from './messages.js';

/** What a request asks for. */
export type Action = 'view' | 'dump' | 'advise' | Control;

/** The part of a `Backlog`, from `@threadwright/durable`, that the page uses. */
export interface ShownBacklog {
  size(): Promise<number>;
  deadLetters(page: {
    offset: number;
    limit: number;
  }): Promise<readonly { id: string; name: string; attempts: number; error: unknown }[]>;
  retryDeadLetter(id: string): Promise<boolean>;
}

export interface DashboardOptions<Request = AnyRequest> {
  /** Default: every live pool, as they come and go. */
  pools?: readonly Executor[] | undefined;
  /** Backlogs to show, each under its name. */
  backlogs?: Readonly<Record<string, ShownBacklog>> | undefined;
  /** What a viewer may change: a list, or true for all. Default: nothing. */
  controls?: boolean | readonly Control[] | undefined;
  /** Lets a request in by returning true. Without it, only direct requests from this machine are answered. */
  authorize?: ((request: Request, action: Action) => boolean | Promise<boolean>) | undefined;
  /** How long every thread must have been in one task, while others wait, to show as a stall. Default 5,000. */
  stalledAfterMs?: number | undefined;
}

export interface Settings {
  readonly pools: readonly Executor[] | undefined;
  readonly backlogs: ReadonlyMap<string, ShownBacklog>;
  readonly controls: readonly Control[];
  readonly stalledAfterMs: number;
}

const CONTROLS: readonly Control[] = ['resize', 'pause', 'recycle', 'retry'];
const POOL = optionRules.withMethods('a Threadwright executor', 'stats', 'threads', 'use');
const BACKLOG = optionRules.withMethods('a Backlog', 'size', 'deadLetters', 'retryDeadLetter');

export function toSettings(options: DashboardOptions<never>): Settings {
  checkOptions(options, {
    pools: optionRules.array,
    backlogs: [
      'an object of backlogs by name, such as { jobs: backlog }',
      (value) => optionRules.object[1](value) && !Array.isArray(value) && !BACKLOG[1](value),
    ],
    controls: ['true, false or an array', (value) => typeof value === 'boolean' || Array.isArray(value)],
    authorize: optionRules.function,
    stalledAfterMs: optionRules.count(1, 2 ** 31 - 1),
  });
  const { pools, backlogs = {}, controls = false, stalledAfterMs = 5000 } = options;
  const listed = controls === true ? CONTROLS : controls || [];
  return {
    pools: pools && [...new Set(pools)].map((pool) => checkOption('Each of pools', pool, POOL)),
    backlogs: new Map(
      Object.entries(backlogs).map(([name, backlog]) => [name, checkOption(`backlogs.${name}`, backlog, BACKLOG)]),
    ),
    controls: listed.map((control) => checkOption('Each of controls', control, optionRules.oneOf(...CONTROLS))),
    stalledAfterMs,
  };
}
