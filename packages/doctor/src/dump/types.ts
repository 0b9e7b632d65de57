import type { PoolStats, RunState, ThreadInfo, ThreadStatus } from '@threadwright/core';

export interface StackFrame {
  readonly functionName: string;
  /** A URL, of the original source if the script has a source map. */
  readonly file: string;
  /** Both count from 1. */
  readonly line: number;
  readonly column: number;
}

export interface DumpedTask {
  readonly id: number;
  readonly name: string;
  readonly runningMs: number;
  /** The id of the task that submitted it, if it is a subtask. */
  readonly parentId?: number;
}

export interface DumpedThread extends ThreadInfo {
  readonly state: ThreadStatus['state'];
  readonly completedTaskCount: number;
  /** Every task that it has begun and not finished, oldest first. */
  readonly tasks: readonly DumpedTask[];
  /** The first of `tasks`. */
  readonly task: DumpedTask | undefined;
  /** Innermost first. Empty if no JavaScript is running, as in a task that awaits. Undefined if it could not be read. */
  readonly stack: readonly StackFrame[] | undefined;
  /** Why `stack` is undefined. */
  readonly unavailable: string | undefined;
}

export interface PoolDump {
  readonly name: string;
  readonly state: RunState;
  readonly stats: PoolStats;
  readonly threads: readonly DumpedThread[];
}

/** Plain data, which `console.log` and `String` show as text. */
export interface ThreadDump {
  /** In ISO 8601 form. */
  readonly takenAt: string;
  readonly pid: number;
  readonly pools: readonly PoolDump[];
}
