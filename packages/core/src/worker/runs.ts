import type { Future, SubtaskOptions } from '../api/task.js';
import { isThenable } from '../context.js';
import { CancellationError, TimeoutError } from '../errors.js';
import type { TimeSlice } from '../platform/event-loop.js';
import {
  ANNOUNCE,
  type ControlMessage,
  ENVELOPED,
  type Envelope,
  EXPIRED,
  NO_RUN,
  PROGRESS,
  RETURNED,
  STARTED,
  THREW,
  type Ticket,
  WANTS_PROGRESS,
  YIELDED,
} from '../transport/protocol.js';
import { locateUncopyable } from '../uncopyable.js';
import { type PackedValue, unpack } from '../values/index.js';
import type { Link } from './link.js';
import { nap } from './nap.js';
import type { Places } from './places.js';
import type { Requests } from './requests.js';
import { Run, type RunHost } from './run.js';
import { sendThrown } from './send-thrown.js';
import { Stream, type StreamParts } from './stream.js';
import type { NamedTask, TaskTable } from './task-table.js';
import type { ThreadPlugins } from './thread-plugins.js';

export interface RunsParts {
  readonly threadName: string;
  readonly link: Link;
  readonly places: Places;
  readonly requests: Requests;
  readonly table: TaskTable;
  readonly plugins: ThreadPlugins;
  readonly timeSlice: TimeSlice;
  readonly sharesThread: boolean;
  /** There may be something for the task loop to do. */
  wake(): void;
  /** A task that outlasted its call has ended. */
  ended(): void;
}

type Interrupt = Extract<ControlMessage, { type: 'interrupt' }>;

function reasonOf({ timedOut, message }: Interrupt): Error {
  return timedOut ? new TimeoutError(message) : new CancellationError(message);
}

/** Runs the tasks that the thread has claimed, and reports the outcome of each exactly once. */
export class Runs implements RunHost, StreamParts {
  readonly threadName: string;
  readonly link: Link;
  readonly places: Places;
  readonly timeSlice: TimeSlice;
  readonly now: () => number;
  readonly wake: () => void;
  /** A dying thread reports no more outcomes: the tasks that it was running have failed. */
  isDying = false;
  /** Called just before each outcome is reported. */
  beforeOutcome: (() => void) | undefined = undefined;
  /** The run that is inside the call that began it. */
  private current: Run | undefined = undefined;
  /** The latest run to outlast its call, while the owner knows of its start only through `Link.begins`. */
  private unannounced: Run | undefined = undefined;
  private readonly parts: RunsParts;
  private readonly streams = new Map<number, Stream>();
  /** For assigned tasks that have not begun. */
  private readonly earlyInterrupts = new Map<number, Interrupt>();

  constructor(parts: RunsParts) {
    this.parts = parts;
    this.threadName = parts.threadName;
    this.link = parts.link;
    this.places = parts.places;
    this.timeSlice = parts.timeSlice;
    this.now = parts.timeSlice.now;
    this.wake = parts.wake;
  }

  /** The tasks that may have had an effect, and have not been reported. */
  begun(): number[] {
    return [...this.places.open.keys(), ...(this.current === undefined ? [] : [this.current.runId])];
  }

  /** Call this before claiming a task beside others, since that overwrites what the owner knows of the last. */
  announceLatest(): void {
    const run = this.unannounced;
    this.unannounced = undefined;
    if (run !== undefined && run.state !== 'ended') this.link.report(STARTED, run.runId, run.startedAt, run.startedAt);
  }

  /** The input is the link's unless one is given. Returns whether the task has outlasted its call. */
  begin(numbered: NamedTask, ticket: Ticket, startedAt: number, packed: PackedValue | undefined): boolean {
    const { link } = this;
    const { runId, header, timeoutMs } = ticket;
    let task = numbered;
    let run: Run | undefined;
    let result: unknown;
    try {
      let input = packed === undefined ? link.input() : unpack(packed);
      if (startedAt > ticket.startBy) {
        link.report(EXPIRED, runId, startedAt, startedAt);
        return false;
      }
      let attachments: Envelope[1];
      let streamAhead: Envelope[2];
      if ((header & ENVELOPED) !== 0) {
        let name: Envelope[3];
        [input, attachments, streamAhead, name] = input as Envelope;
        if (name !== undefined) task = this.parts.table.byName(name);
      }
      run = new Run(this, runId, header, task.name, startedAt, timeoutMs, attachments);
      this.current = run;
      if (packed !== undefined) this.throwEarlyInterrupt(runId);
      if ((header & ANNOUNCE) !== 0) link.report(STARTED, runId, startedAt, startedAt);
      const isPlain = streamAhead === undefined && this.parts.plugins.arounds.length === 0;
      result = isPlain ? task.run(input, run) : this.runWrapped(task, input, run, streamAhead);
      if (isThenable(result)) {
        task.isAsync = true;
        this.await(run, result);
        return true;
      }
    } catch (error) {
      task.isAsync ??= false;
      this.end(run ?? new Run(this, runId, header, task.name, startedAt, timeoutMs, undefined), false, error);
      return false;
    }
    task.isAsync ??= false;
    this.end(run, true, result);
    return false;
  }

  /** The context of a broadcast. The caller sets its `state` when it ends. */
  broadcastRun(name: string): Run {
    return new Run(this, NO_RUN, 0, name, this.now(), Infinity, undefined);
  }

  interrupt(message: Interrupt): void {
    const { runId } = message;
    const run = this.current?.runId === runId ? this.current : this.places.open.get(runId);
    if (run !== undefined) run.interrupt(reasonOf(message));
    else if (this.link.assigned.some(({ ticket }) => ticket.runId === runId)) this.earlyInterrupts.set(runId, message);
  }

  addCredit(runId: number, count: number, bytes: number): void {
    this.streams.get(runId)?.addCredit(count, bytes);
  }

  // What a run's context does.

  poll(): void {
    this.link.poll();
  }

  call(run: Run, name: string, input: unknown): Promise<unknown> {
    this.wake();
    return this.parts.requests.call(run, name, input);
  }

  callSync(run: Run, name: string, input: unknown): unknown {
    return this.parts.requests.callSync(run, name, input);
  }

  submit(run: Run, name: string, input: unknown, options: SubtaskOptions | undefined): Future<unknown> {
    this.wake();
    return this.parts.requests.submit(run, name, input, options);
  }

  progress(run: Run, value: unknown): void {
    if ((run.header & WANTS_PROGRESS) === 0 || run.state === 'ended') return;
    while (!this.link.hasRoom() && !run.isInterrupted()) nap(1);
    try {
      if (run.reason === undefined) this.link.report(PROGRESS, run.runId, run.startedAt, run.startedAt, value);
    } catch (error) {
      throw locateUncopyable(error, 'progress', run.taskName);
    }
  }

  interrupted(run: Run): void {
    this.parts.requests.interrupted(run);
    this.places.letGoOn(run);
  }

  yielded(run: Run, value: unknown): number {
    return this.reportValue(YIELDED, run, value);
  }

  private await(run: Run, result: PromiseLike<unknown>): void {
    const settle = (succeeded: boolean, value: unknown): void => {
      this.places.ended(run);
      this.streams.delete(run.runId);
      this.end(run, succeeded, value);
      this.parts.ended();
    };
    Promise.resolve(result).then(
      (value) => settle(true, value),
      (error) => settle(false, error),
    );
    this.places.open.set(run.runId, run);
    this.current = undefined;
    if ((run.header & ANNOUNCE) === 0) this.unannounced = run;
    this.link.leftCall();
  }

  private throwEarlyInterrupt(runId: number): void {
    const interrupt = this.earlyInterrupts.get(runId);
    this.earlyInterrupts.delete(runId);
    if (interrupt !== undefined) throw reasonOf(interrupt);
  }

  private runWrapped(task: NamedTask, input: unknown, run: Run, streamAhead: number | undefined): unknown {
    let body = (): unknown => task.run(input, run);
    if (streamAhead !== undefined) {
      const stream = new Stream(this, run, streamAhead);
      body = () => {
        const source = task.run(input, run);
        this.streams.set(run.runId, stream);
        return stream.drain(source);
      };
    }
    return this.parts.plugins.wrap({ name: task.name, context: run }, body);
  }

  private reportValue(kind: number, run: Run, value: unknown): number {
    const transfer = run.transferList;
    run.transferList = undefined;
    try {
      return this.link.report(kind, run.runId, run.startedAt, this.now(), value, transfer);
    } catch (error) {
      throw locateUncopyable(error, 'result', run.taskName);
    }
  }

  private end(run: Run, succeeded: boolean, value: unknown): void {
    if (this.isDying) return;
    // A getter of the result is still the task's code.
    this.current = run;
    run.state = 'ended';
    this.parts.requests.ended(run);
    // The outcome may bring new tasks at once, which other threads must know to leave for this one.
    if (this.parts.sharesThread) this.link.showLoad(this.places.load);
    this.beforeOutcome?.();
    if (!succeeded) this.reportThrown(run, value);
    else {
      try {
        this.reportValue(RETURNED, run, value);
      } catch (error) {
        this.reportThrown(run, error);
      }
    }
    this.current = undefined;
    if (run === this.unannounced) this.unannounced = undefined;
  }

  private reportThrown(run: Run, error: unknown): void {
    const endedAt = this.now();
    sendThrown(error, (sendable) => this.link.report(THREW, run.runId, run.startedAt, endedAt, sendable));
  }
}
