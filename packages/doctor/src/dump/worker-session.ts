import type { NodeWorker, Session } from 'node:inspector';
import { isMainThread } from 'node:worker_threads';

export type WorkerEvent =
  | { readonly type: 'attached'; readonly sessionId: string; readonly threadId: number }
  | { readonly type: 'message'; readonly sessionId: string; readonly message: string }
  /** The session is not attached to this worker any more, at our request or because the worker has exited. */
  | { readonly type: 'detached'; readonly sessionId: string }
  /** Every worker has been reported. */
  | { readonly type: 'listed'; readonly error: Error | null };

/**
 * An in-process inspector session, which opens no port. Node attaches it to every worker of the process, so the caller
 * must hold their exit locks from the start, and each until its `'detached'` event.
 *
 * Node calls listeners by interrupting whatever JavaScript is running, its own timer code included. So they only add to
 * a list, which the caller polls.
 */
export class WorkerSession {
  private readonly session: Session;
  private readonly events: WorkerEvent[] = [];

  /** Throws where Node has no inspector, or its permission model forbids it. */
  constructor() {
    const { events } = this;
    const session = new (process.getBuiltinModule('node:inspector').Session)();
    this.session = session;
    // Only the main thread's inspector knows the workers, nested ones included.
    if (isMainThread) session.connect();
    else session.connectToMainThread();
    const on = <Params>(name: string, toEvent: (params: Params) => WorkerEvent): unknown =>
      session.on(`NodeWorker.${name}`, ({ params }) => events.push(toEvent(params)));
    on<NodeWorker.AttachedToWorkerEventDataType>('attachedToWorker', ({ sessionId, workerInfo: { title } }) => ({
      type: 'attached',
      sessionId,
      // `workerId` is the inspector's own number. Only the title, "[worker 7] name", has the `threadId`.
      threadId: Number.parseInt(title.slice('[worker '.length), 10),
    }));
    on<NodeWorker.ReceivedMessageFromWorkerEventDataType>('receivedMessageFromWorker', (params) => ({
      type: 'message',
      ...params,
    }));
    on<NodeWorker.DetachedFromWorkerEventDataType>('detachedFromWorker', (params) => ({ type: 'detached', ...params }));
    session.post('NodeWorker.enable', { waitForDebuggerOnStart: false }, (error) =>
      events.push({ type: 'listed', error }),
    );
    // Workers that start from now on are left alone. Those that are attached stay so.
    session.post('NodeWorker.disable');
  }

  /** The events since the last call. */
  takeEvents(): WorkerEvent[] {
    return this.events.splice(0);
  }

  send(sessionId: string, message: string): void {
    this.session.post('NodeWorker.sendMessageToWorker', { sessionId, message });
  }

  detach(sessionId: string): void {
    this.session.post('NodeWorker.detach', { sessionId }, () => this.events.push({ type: 'detached', sessionId }));
  }

  close(): void {
    this.session.removeAllListeners().disconnect();
  }
}
