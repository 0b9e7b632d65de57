import type { Future, SubtaskOptions } from '../api/task.js';
import { abortError, CancellationError, isInterruptEcho } from '../errors.js';
import { checkOptions } from '../options.js';
import { ignore } from '../pool/future.js';
import { SUBTASK_RULES } from '../pool/task-rules.js';
import { SubtaskFuture } from '../subtask-future.js';
import { CALL, CANCEL, CANCELLED, NO_RUN, RETURNED, SUBMIT, THREW } from '../transport/protocol.js';
import { locateUncopyable } from '../uncopyable.js';
import { pack, type Transferable } from '../values/index.js';
import type { Link } from './link.js';
import type { Places } from './places.js';
import type { Run } from './run.js';

/** Tells the owner of a failure that no future will show. */
export type ReportFailure = (hook: string | undefined, error: unknown, taskName?: string) => void;

interface Pending {
  readonly run: Run;
  readonly isSubtask: boolean;
  settle(kind: number, value: unknown): void;
}

/** What tasks ask of the owner, until it has replied: calls of its callbacks, and subtasks. */
export class Requests {
  private readonly pending = new Map<number, Pending>();
  /** Failed subtasks whose parents still run. */
  private readonly failures = new Map<Run, [SubtaskFuture, unknown][]>();
  private lastRequest = 0;
  private readonly link: Link;
  private readonly places: Places;
  private readonly reportFailure: ReportFailure;

  constructor(link: Link, places: Places, reportFailure: ReportFailure) {
    this.link = link;
    this.places = places;
    this.reportFailure = reportFailure;
  }

  get isWaiting(): boolean {
    return this.pending.size > 0;
  }

  call(run: Run, name: string, input: unknown): Promise<unknown> {
    let settle!: Pending['settle'];
    const call = new Promise((resolve, reject) => {
      settle = (kind, value) => {
        if (kind === CANCELLED) call.catch(ignore);
        (kind === RETURNED ? resolve : reject)(value);
      };
    });
    try {
      this.pending.set(this.send(CALL, run, name, input), { run, isSubtask: false, settle });
    } catch (error) {
      settle(error === run.reason ? CANCELLED : THREW, error);
    }
    return call;
  }

  callSync(run: Run, name: string, input: unknown): unknown {
    const { link } = this;
    if (link.block === undefined) throw new TypeError('callSync cannot block this kind of thread. Use call');
    let outcome = -1;
    let result: unknown;
    const settle = (kind: number, value: unknown): void => {
      outcome = kind;
      result = value;
    };
    this.pending.set(this.send(CALL, run, name, input), { run, isSubtask: false, settle });
    do {
      link.block();
      run.isInterrupted();
    } while (outcome === -1);
    if (outcome !== RETURNED) throw result;
    return result;
  }

  submit(run: Run, name: string, input: unknown, options: SubtaskOptions = {}): Future<unknown> {
    const future = new SubtaskFuture();
    const settle: Pending['settle'] = (kind, value) => {
      if (future.isSettled) return;
      if (kind === RETURNED) future.succeed(value);
      else future.fail(value, kind === CANCELLED);
      if (kind === THREW) this.failed(run, future, value);
    };
    try {
      checkOptions(options, SUBTASK_RULES);
      if (run.runId === NO_RUN) throw new TypeError('A broadcast cannot submit subtasks');
      const { signal, transfer, ...rest } = options;
      if (signal?.aborted) settle(CANCELLED, abortError(`Task "${name}"`, signal));
      else this.watchSubtask(run, future, this.send(SUBMIT, run, name, input, rest, transfer), settle, name, signal);
    } catch (error) {
      // With no task left to look at the future, this is a rejection like any other.
      if (run.state === 'ended' && error !== run.reason)
        return Object.assign(Promise.reject(error), { cancel: future.cancel });
      settle(error === run.reason ? CANCELLED : THREW, error);
    }
    return future;
  }

  replied(request: number, replyKind: number, read: () => unknown): void {
    const pending = this.pending.get(request);
    let kind = replyKind;
    let value: unknown;
    try {
      value = read();
    } catch (error) {
      kind = THREW;
      value = error;
    }
    this.pending.delete(request);
    if (pending?.isSubtask) this.places.joined(pending.run);
    if (pending !== undefined) pending.settle(kind, value);
    else if (kind === THREW && !isInterruptEcho(value)) this.reportFailure('callbacks', value);
  }

  /** The owner cancels the run's subtasks, and replies for each. */
  interrupted(run: Run): void {
    for (const [request, pending] of this.pending) {
      if (pending.run !== run || pending.isSubtask) continue;
      this.pending.delete(request);
      pending.settle(CANCELLED, run.reason);
    }
  }

  /** Reports the failures of its subtasks that it never looked at. */
  ended(run: Run): void {
    if (this.failures.size === 0) return;
    for (const [future, error] of this.failures.get(run) ?? []) this.failed(run, future, error);
    this.failures.delete(run);
  }

  private failed(run: Run, future: SubtaskFuture, error: unknown): void {
    if (future.isObserved) return;
    if (run.state === 'ended') this.reportFailure('a subtask', error, run.taskName);
    else if (this.failures.has(run)) this.failures.get(run)!.push([future, error]);
    else this.failures.set(run, [[future, error]]);
  }

  private watchSubtask(
    run: Run,
    future: SubtaskFuture,
    request: number,
    settle: Pending['settle'],
    name: string,
    signal: AbortSignal | undefined,
  ): void {
    const cancel = (error: Error, mayInterrupt: boolean): boolean => {
      if (future.isSettled) return false;
      this.link.report(CANCEL, NO_RUN, 0, 0, [request, mayInterrupt]);
      settle(CANCELLED, error);
      return true;
    };
    const abort = (): unknown => cancel(abortError(`Task "${name}"`, signal!), true);
    // Named first: assigned as a literal, V8 would put it in the old generation, where it would hold the result.
    const cancelFuture = (mayInterrupt?: boolean): boolean =>
      cancel(new CancellationError(`Task "${name}" was cancelled`), mayInterrupt !== false);
    signal?.addEventListener('abort', abort);
    future.cancel = cancelFuture;
    this.places.forked(run);
    this.pending.set(request, {
      run,
      isSubtask: true,
      settle: (kind, value) => {
        signal?.removeEventListener('abort', abort);
        // It failed by itself before the owner had heard of the cancellation.
        if (kind === THREW && future.isSettled) this.reportFailure('a subtask', value, run.taskName);
        settle(kind, value);
      },
    });
  }

  /** Returns the request's number. */
  private send(
    kind: number,
    run: Run,
    name: string,
    input: unknown,
    options?: object,
    transfer?: readonly Transferable[],
  ): number {
    if (run.reason !== undefined) throw run.reason;
    if (run.state === 'ended')
      throw new TypeError(`The context of task "${run.taskName}" was used after the task had ended`);
    try {
      this.link.report(kind, run.runId, run.startedAt, run.startedAt, [name, input, options], transfer);
    } catch (error) {
      try {
        // If the input is at fault, this throws with a path that starts at the input.
        pack(input, transfer);
        throw error;
      } catch (cause) {
        throw locateUncopyable(cause, 'input', name, kind === CALL ? 'callback' : 'task');
      }
    }
    return ++this.lastRequest;
  }
}
