import type { ExitLock } from '@threadwright/core';
import { type Reading, StackReader } from './stack-reader.js';
import { type WorkerEvent, WorkerSession } from './worker-session.js';

/** One session's reading of several threads. It lets each thread go as soon as it has no more to ask of it. */
export class StackSurvey {
  private readonly session = new WorkerSession();
  private readonly wanted: ReadonlySet<number>;
  private readonly held: Map<number, ExitLock>;
  private readonly readings: Map<number, Reading>;
  /** Both are by session id. A thread stays in the first until it has been detached. */
  private readonly attached = new Map<string, number>();
  private readonly readers = new Map<string, StackReader>();
  private isListed = false;

  /** It releases locks and takes them out of `held`, and adds to `readings`. Throws if there is no inspector. */
  constructor(wanted: ReadonlySet<number>, held: Map<number, ExitLock>, readings: Map<number, Reading>) {
    this.wanted = wanted;
    this.held = held;
    this.readings = readings;
  }

  get isDone(): boolean {
    return this.isListed && this.attached.size === 0;
  }

  get isEvaluating(): boolean {
    return [...this.readers.values()].some((reader) => reader.isEvaluating);
  }

  /** Handles what has come in. Throws if the inspector has refused. */
  advance(): void {
    for (const event of this.session.takeEvents()) this.handle(event);
  }

  /** Gives up on the threads that have not answered. */
  abandon(failure: string): void {
    for (const sessionId of this.readers.keys()) this.finish(sessionId, { failure });
  }

  close(): void {
    // Closing the session does not detach it from the workers, and one that is asked to would wait for that for ever.
    for (const event of this.session.takeEvents()) if (event.type === 'attached') this.session.detach(event.sessionId);
    for (const sessionId of this.attached.keys()) this.session.detach(sessionId);
    this.session.close();
  }

  private handle(event: WorkerEvent): void {
    if (event.type === 'listed') {
      if (event.error !== null) throw event.error;
      this.isListed = true;
      return;
    }
    const { sessionId } = event;
    const reader = this.readers.get(sessionId);
    if (event.type === 'attached') this.attach(sessionId, event.threadId);
    else if (event.type === 'detached') this.detached(sessionId);
    else if (reader !== undefined) {
      reader.receive(JSON.parse(event.message));
      if (reader.reading !== undefined) this.finish(sessionId, reader.reading);
    }
  }

  private attach(sessionId: string, threadId: number): void {
    this.attached.set(sessionId, threadId);
    const lock = this.wanted.has(threadId) ? this.held.get(threadId) : undefined;
    const send = (message: string): void => this.session.send(sessionId, message);
    if (lock === undefined) this.session.detach(sessionId);
    else this.readers.set(sessionId, new StackReader(send, lock.heapLimitMb));
  }

  private finish(sessionId: string, reading: Reading): void {
    this.readings.set(this.attached.get(sessionId)!, reading);
    this.readers.delete(sessionId);
    this.session.detach(sessionId);
  }

  private detached(sessionId: string): void {
    const threadId = this.attached.get(sessionId);
    if (threadId === undefined) return;
    this.attached.delete(sessionId);
    if (this.readers.delete(sessionId)) this.readings.set(threadId, { failure: 'it has exited' });
    // Node may report a thread twice, if it comes up while the others are being listed.
    if ([...this.attached.values()].includes(threadId)) return;
    this.held.get(threadId)?.release();
    this.held.delete(threadId);
  }
}
