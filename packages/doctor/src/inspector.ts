import type { Session } from 'node:inspector';
import { isMainThread } from 'node:worker_threads';

export type Answer<Value> = { readonly value: Value } | { readonly failure: string };

interface Reply {
  readonly error?: { readonly message: string };
  readonly result?: {
    readonly result: { readonly value?: unknown; readonly description?: string };
    readonly exceptionDetails?: unknown;
  };
}

function answerOf<Value>({ error, result }: Reply): Answer<Value> {
  if (result !== undefined && result.exceptionDetails === undefined) return { value: result.result.value as Value };
  return { failure: `the inspector failed: ${error?.message ?? result?.result.description}` };
}

/** Throws where Node has no inspector, or its permission model forbids it. */
function connect(): Session {
  const session = new (process.getBuiltinModule('node:inspector').Session)();
  // Only the main thread's inspector knows the workers, nested ones included.
  if (isMainThread) session.connect();
  else session.connectToMainThread();
  return session;
}

/**
 * Evaluates `expression` in worker threads, and gives an answer for each `threadId` within `timeoutMs`.
 *
 * Node interrupts a worker's JavaScript to deliver an inspector message, so the expression runs on top of whatever the
 * thread is doing, an endless loop included. The debugger is never enabled, so no thread can be left paused. The session
 * is in-process and opens no port.
 */
export async function askThreads<Value>(
  threadIds: readonly number[],
  expression: string,
  timeoutMs: number,
): Promise<Map<number, Answer<Value>>> {
  const answers = new Map<number, Answer<Value>>();
  if (threadIds.length === 0) return answers;
  let failure = `no answer within ${timeoutMs} ms: it is in a native call, such as execSync, or starved of CPU`;
  let session: Session | undefined;
  let deadline: NodeJS.Timeout | undefined;
  try {
    await new Promise<void>((resolve, reject) => {
      const unanswered = new Set(threadIds);
      const asked = new Map<string, number>();
      const settle = (sessionId: string, answer: Answer<Value>): void => {
        const threadId = asked.get(sessionId);
        if (threadId !== undefined && unanswered.delete(threadId)) answers.set(threadId, answer);
        if (unanswered.size === 0) resolve();
      };
      const message = JSON.stringify({
        id: 1,
        method: 'Runtime.evaluate',
        params: { expression, returnByValue: true, silent: true },
      });
      // One more turn, for the answers that came while this thread was too busy to read them.
      deadline = setTimeout(() => setImmediate(resolve), timeoutMs);
      session = connect();
      session.on('NodeWorker.attachedToWorker', ({ params: { sessionId, workerInfo } }) => {
        // `workerId` is the inspector's own number. Only the title has the `threadId`.
        const threadId = Number(/^\[worker (\d+)\]/.exec(workerInfo.title)?.[1]);
        if (!unanswered.has(threadId)) return;
        asked.set(sessionId, threadId);
        session?.post('NodeWorker.sendMessageToWorker', { sessionId, message });
      });
      session.on('NodeWorker.receivedMessageFromWorker', ({ params }) =>
        settle(params.sessionId, answerOf(JSON.parse(params.message))),
      );
      session.on('NodeWorker.detachedFromWorker', ({ params }) =>
        settle(params.sessionId, { failure: 'it has exited' }),
      );
      session.post('NodeWorker.enable', { waitForDebuggerOnStart: false }, (error) => error && reject(error));
    });
  } catch (error) {
    failure = `the inspector is not available: ${(error as Error).message}`;
  } finally {
    clearTimeout(deadline);
    session?.removeAllListeners().disconnect();
  }
  for (const threadId of threadIds) if (!answers.has(threadId)) answers.set(threadId, { failure });
  return answers;
}
