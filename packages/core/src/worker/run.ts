import type { Future, SubtaskOptions, TaskContext } from '../api/task.js';
import { Context } from '../context.js';

/** What a run asks of its thread. */
export interface RunHost {
  readonly threadName: string;
  now(): number;
  poll(): void;
  call(run: Run, name: string, input: unknown): Promise<unknown>;
  callSync(run: Run, name: string, input: unknown): unknown;
  progress(run: Run, value: unknown): void;
  submit(run: Run, name: string, input: unknown, options: SubtaskOptions | undefined): Future<unknown>;
  interrupted(run: Run): void;
}

/** A task or a broadcast on this thread, from its start to its outcome. It is the context that the task is given. */
export class Run extends Context {
  readonly runId: number;
  readonly header: number;
  readonly taskName: string;
  readonly startedAt: number;
  /** A paused run has lent its place, while it waits for subtasks or stands at a `yield`. */
  state: 'running' | 'paused' | 'ended' = 'running';
  subtaskCount = 0;
  private readonly host: RunHost;

  constructor(
    host: RunHost,
    runId: number,
    header: number,
    taskName: string,
    startedAt: number,
    timeoutMs: number,
    attachments: TaskContext['attachments'] | undefined,
  ) {
    super(host.threadName, attachments, timeoutMs === Infinity ? undefined : startedAt + timeoutMs);
    this.host = host;
    this.runId = runId;
    this.header = header;
    this.taskName = taskName;
    this.startedAt = startedAt;
  }

  override interrupt(reason: Error): void {
    this.markInterrupted(reason);
    this.host.interrupted(this);
    super.interrupt(reason);
  }

  protected now(): number {
    return this.host.now();
  }

  protected poll(): void {
    this.host.poll();
  }

  protected callOwner(name: string, input: unknown): Promise<unknown> {
    return this.host.call(this, name, input);
  }

  protected callOwnerSync(name: string, input: unknown): unknown {
    return this.host.callSync(this, name, input);
  }

  protected reportProgress(value: unknown): void {
    this.host.progress(this, value);
  }

  protected submitSubtask(name: string, input: unknown, options: SubtaskOptions | undefined): Future<unknown> {
    return this.host.submit(this, name, input, options);
  }
}
