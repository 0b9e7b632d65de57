import type { Transferable } from 'node:worker_threads';
import type { Future, SubtaskOptions, TaskContext } from './api/task.js';
import { TimeoutError } from './errors.js';

const NO_ATTACHMENTS: Readonly<Record<string, unknown>> = Object.freeze({});

export function isThenable(value: unknown): value is PromiseLike<unknown> {
  return typeof value === 'object' && value !== null && typeof (value as { then?: unknown }).then === 'function';
}

/**
 * One run's context. Each run has its own, so an interrupt cannot reach a later task. Members are made on first use,
 * since most tasks touch none, and they work when destructured.
 */
export abstract class Context implements TaskContext {
  readonly threadName: string;
  readonly attachments: Readonly<Record<string, unknown>>;
  /** What to move with the next value that the task gives. */
  transferList: readonly Transferable[] | undefined = undefined;
  reason: Error | undefined = undefined;
  private readonly deadline: number | undefined;
  private controller: AbortController | undefined = undefined;
  private check: (() => void) | undefined = undefined;

  constructor(threadName: string, attachments: TaskContext['attachments'] | undefined, deadline: number | undefined) {
    this.threadName = threadName;
    this.attachments = attachments ?? NO_ATTACHMENTS;
    this.deadline = deadline;
  }

  // What differs between a thread and the owner.
  protected abstract now(): number;
  /** Looks for an interrupt that the event loop has not yet delivered. */
  protected abstract poll(): void;
  protected abstract callOwner(name: string, input: unknown): Promise<unknown>;
  protected abstract callOwnerSync(name: string, input: unknown): unknown;
  protected abstract reportProgress(value: unknown): void;
  protected abstract submitSubtask(name: string, input: unknown, options: SubtaskOptions | undefined): Future<unknown>;

  get signal(): AbortSignal {
    if (this.controller === undefined) {
      const controller = new AbortController();
      this.controller = controller;
      if (this.reason !== undefined) controller.abort(this.reason);
      // A synchronous loop that watches the signal must see the interrupt too.
      Object.defineProperties(controller.signal, {
        aborted: { get: () => this.isInterrupted(), configurable: true },
        reason: { get: () => this.reason },
        throwIfAborted: { value: this.throwIfInterrupted },
      });
    }
    return this.controller.signal;
  }

  get throwIfInterrupted(): () => void {
    this.check ??= () => {
      if (this.isInterrupted()) throw this.reason;
    };
    return this.check;
  }

  get transfer(): TaskContext['transfer'] {
    return (value, transfer) => {
      if (!Array.isArray(transfer)) throw new TypeError('context.transfer takes a value and an array of what to move');
      this.transferList = transfer;
      return value;
    };
  }

  get call(): TaskContext['call'] {
    return (name: string, input?: unknown) => this.callOwner(name, input);
  }

  get callSync(): TaskContext['callSync'] {
    return (name: string, input?: unknown) => this.callOwnerSync(name, input);
  }

  get progress(): TaskContext['progress'] {
    return (value) => this.reportProgress(value);
  }

  get submit(): TaskContext['submit'] {
    return (name: string, input?: unknown, options?: SubtaskOptions) => this.submitSubtask(name, input, options);
  }

  isInterrupted(): boolean {
    if (this.reason !== undefined) return true;
    this.poll();
    // The owner may be too busy to send the timeout.
    if (this.deadline !== undefined && this.now() >= this.deadline) this.interrupt(new TimeoutError());
    return this.reason !== undefined;
  }

  interrupt(reason: Error): void {
    this.markInterrupted(reason);
    if (this.controller === undefined) return;
    // `abort` may read this property, and does nothing if it is true.
    Reflect.deleteProperty(this.controller.signal, 'aborted');
    this.controller.abort(this.reason);
  }

  /** Like `interrupt`, but calls no abort listener yet. */
  markInterrupted(reason: Error): void {
    this.reason ??= reason;
  }
}
