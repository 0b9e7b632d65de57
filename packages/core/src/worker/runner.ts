import {
  ANNOUNCE,
  BY_MESSAGE,
  ENVELOPED,
  EXPIRED,
  RETURNED,
  STARTED,
  THREW,
  WANTS_INPUT,
  YIELDED,
} from '../channel/layout.js';
import type { Envelope, OwnerMail } from '../channel/mail.js';
import { Context, type ContextHost, isThenable } from '../context.js';
import { CancellationError, TimeoutError } from '../errors.js';
import { locateUncopyable } from '../uncopyable.js';
import { type PackedValue, unpack } from '../values/index.js';
import type { Link } from './link.js';
import type { Pacer } from './pacer.js';
import { sendThrown } from './send-thrown.js';
import { Stream } from './stream.js';
import type { NamedTask, TaskTable } from './task-table.js';
import type { ThreadPlugins } from './thread-plugins.js';

export interface RunnerParts {
  readonly threadName: string;
  readonly link: Link;
  readonly pacer: Pacer;
  readonly table: TaskTable;
  readonly plugins: ThreadPlugins;
  /** Called just before each outcome is reported. */
  readonly beforeOutcome: (() => void) | undefined;
}

type Interrupt = Extract<OwnerMail, { type: 'interrupt' }>;

function reasonOf({ timedOut, message }: Interrupt): Error {
  return timedOut ? new TimeoutError(message) : new CancellationError(message);
}

/** Runs one claimed task at a time, and reports its outcome exactly once. */
export class Runner implements ContextHost {
  /** Set from the moment that a task may have had an effect until its outcome is reported. */
  context: Context | undefined = undefined;
  /** A dying thread reports no more outcomes: the task that it was running has failed. */
  dying = false;
  private readonly parts: RunnerParts;
  private readonly link: Link;
  private readonly pacer: Pacer;
  private taskName = '';
  private startedAt = 0;
  /** An interrupt that found no task running. Its task has either ended, or been claimed and not yet begun. */
  private earlyInterrupt: Interrupt | undefined = undefined;
  /** The answer to `WANTS_INPUT`, until the task begins. */
  mailedInput: PackedValue | undefined = undefined;
  private stream: Stream | undefined = undefined;

  constructor(parts: RunnerParts) {
    this.parts = parts;
    this.link = parts.link;
    this.pacer = parts.pacer;
  }

  now(): number {
    return this.pacer.now();
  }

  poll(): void {
    this.link.poll();
  }

  receive(mail: Extract<OwnerMail, { type: 'input' | 'interrupt' | 'credit' }>): void {
    if (mail.type === 'input') this.mailedInput = mail.input;
    else if (mail.position !== this.link.ticket.position) return;
    else if (mail.type === 'credit') this.stream?.addCredit(mail.count);
    else if (this.context === undefined) this.earlyInterrupt = mail;
    else this.context.interrupt(reasonOf(mail));
  }

  /** Returns a promise, which never rejects, if the task outlasts the call. */
  run(task: NamedTask, now: number, input: PackedValue | undefined): Promise<void> | undefined {
    this.startedAt = now;
    if (input === undefined && (this.link.ticket.header & BY_MESSAGE) !== 0) return this.runWhenMailed(task);
    return this.begin(task, input);
  }

  private async runWhenMailed(task: NamedTask): Promise<void> {
    const { link, pacer } = this;
    link.report(WANTS_INPUT, this.startedAt, this.startedAt);
    while (this.mailedInput === undefined) await pacer.waitForMail();
    const parcel = this.mailedInput;
    this.mailedInput = undefined;
    this.startedAt = pacer.now();
    await this.begin(task, parcel);
  }

  private begin(numbered: NamedTask, parcel: PackedValue | undefined): Promise<void> | undefined {
    const { link, startedAt } = this;
    const { header, timeoutMs, startBy } = link.ticket;
    let task = numbered;
    let result: unknown;
    this.taskName = task.name;
    try {
      let input = parcel === undefined ? link.input() : unpack(parcel);
      if (startedAt > startBy) {
        link.report(EXPIRED, startedAt, startedAt);
        return undefined;
      }
      let attachments: Envelope[1];
      let streamAhead: Envelope[2];
      if ((header & ENVELOPED) !== 0) {
        let name: Envelope[3];
        [input, attachments, streamAhead, name] = input as Envelope;
        if (name !== undefined) task = this.parts.table.byName(name);
        this.taskName = task.name;
      }
      const context = new Context(
        this.parts.threadName,
        this,
        attachments,
        timeoutMs === Infinity ? undefined : startedAt + timeoutMs,
      );
      this.context = context;
      if (this.earlyInterrupt !== undefined) this.throwEarlyInterrupt();
      if ((header & ANNOUNCE) !== 0) link.report(STARTED, startedAt, startedAt);
      result =
        streamAhead === undefined && this.parts.plugins.arounds.length === 0
          ? task.run(input, context)
          : this.runWrapped(task, input, context, streamAhead);
      if (isThenable(result)) {
        task.isAsync = true;
        return Promise.resolve(result).then(this.succeed, this.fail);
      }
      task.isAsync ??= false;
    } catch (error) {
      task.isAsync ??= false;
      this.fail(error);
      return undefined;
    }
    this.succeed(result);
    return undefined;
  }

  private throwEarlyInterrupt(): void {
    const interrupt = this.earlyInterrupt!;
    this.earlyInterrupt = undefined;
    if (interrupt.position === this.link.ticket.position) throw reasonOf(interrupt);
  }

  private runWrapped(task: NamedTask, input: unknown, context: Context, streamAhead: number | undefined): unknown {
    let body = (): unknown => task.run(input, context);
    if (streamAhead !== undefined) {
      const stream = new Stream(this.link, this.pacer, context, streamAhead, (value, now) =>
        this.reportValue(YIELDED, value, now),
      );
      this.stream = stream;
      body = () => stream.drain(task.run(input, context), task.name);
    }
    return this.parts.plugins.wrap({ name: task.name, context }, body);
  }

  private reportValue(kind: number, value: unknown, now: number): void {
    const context = this.context!;
    const transfer = context.transferList;
    context.transferList = undefined;
    try {
      this.link.report(kind, this.startedAt, now, value, transfer);
    } catch (error) {
      throw locateUncopyable(error, 'result', this.taskName);
    }
  }

  private readonly succeed = (value: unknown): void => {
    if (this.dying) return;
    this.parts.beforeOutcome?.();
    try {
      this.reportValue(RETURNED, value, this.pacer.now());
    } catch (error) {
      this.reportThrown(error);
    }
    this.context = undefined;
  };

  private readonly fail = (error: unknown): void => {
    if (this.dying) return;
    this.parts.beforeOutcome?.();
    this.reportThrown(error);
    this.context = undefined;
  };

  private reportThrown(error: unknown): void {
    const endedAt = this.pacer.now();
    sendThrown(error, (sendable) => this.link.report(THREW, this.startedAt, endedAt, sendable));
  }
}
