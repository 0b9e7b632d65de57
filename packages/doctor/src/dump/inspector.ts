import type { NodeWorker, Session } from 'node:inspector';
import { isMainThread } from 'node:worker_threads';
import { type Reading, StackReader } from './stack-reader.js';

/** Throws where Node has no inspector, or its permission model forbids it. */
function connect(): Session {
  const session = new (process.getBuiltinModule('node:inspector').Session)();
  // Only the main thread's inspector knows the workers, nested ones included.
  if (isMainThread) session.connect();
  else session.connectToMainThread();
  return session;
}

/**
 * Gives a reading for each `threadId` within `timeoutMs`, through an in-process session that opens no port. Ending the
 * session resumes whatever it has paused, also in a thread that reads its messages only later.
 */
export async function readStacks(threadIds: readonly number[], timeoutMs: number): Promise<Map<number, Reading>> {
  const readings = new Map<number, Reading>();
  if (threadIds.length === 0) return readings;
  const readers = new Map<string, StackReader>();
  let failure = `no answer within ${timeoutMs} ms: it is in a native call, such as execSync, or starved of CPU`;
  let session: Session | undefined;
  let deadline: NodeJS.Timeout | undefined;
  const end = (): void => {
    clearTimeout(deadline);
    for (const reader of readers.values()) reader.finish({ failure });
    session?.removeAllListeners().disconnect();
    session = undefined;
  };
  // Node calls listeners in the middle of walking its list of workers, and crashes if the one at hand finishes exiting
  // meanwhile. So they return at once, and the work is done in a later turn.
  const on = <Params>(event: string, handle: (params: Params) => void): void => {
    session!.on(`NodeWorker.${event}`, ({ params }) => setImmediate(() => session && handle(params)));
  };
  // The process cannot exit while a thread is paused.
  process.on('exit', end);
  try {
    await new Promise<void>((resolve, reject) => {
      const wanted = new Set(threadIds);
      // One more turn, for the answers that came while this thread was too busy to read them.
      deadline = setTimeout(() => setImmediate(() => setImmediate(resolve)), timeoutMs);
      session = connect();
      on<NodeWorker.AttachedToWorkerEventDataType>('attachedToWorker', ({ sessionId, workerInfo }) => {
        // `workerId` is the inspector's own number. Only the title has the `threadId`.
        const threadId = Number(/^\[worker (\d+)\]/.exec(workerInfo.title)?.[1]);
        if (!wanted.has(threadId)) return;
        const send = (message: string): void => session?.post('NodeWorker.sendMessageToWorker', { sessionId, message });
        const reader = new StackReader(send, (reading) => {
          if (readings.set(threadId, reading).size === wanted.size) resolve();
        });
        readers.set(sessionId, reader);
      });
      on<NodeWorker.ReceivedMessageFromWorkerEventDataType>('receivedMessageFromWorker', (params) =>
        readers.get(params.sessionId)?.receive(JSON.parse(params.message)),
      );
      on<NodeWorker.DetachedFromWorkerEventDataType>('detachedFromWorker', (params) =>
        readers.get(params.sessionId)?.finish({ failure: 'it has exited' }),
      );
      session.post('NodeWorker.enable', { waitForDebuggerOnStart: false }, (error) => error && reject(error));
    });
  } catch (error) {
    failure = `the inspector is not available: ${(error as Error).message}`;
  }
  process.off('exit', end);
  end();
  return new Map(threadIds.map((threadId) => [threadId, readings.get(threadId) ?? { failure }]));
}
