import { setImmediate as nextTurn } from 'node:timers/promises';
import type { TaskContext } from '@threadwright/core';
import { currentThread } from '@threadwright/core/thread';
import { type Answer, type callbacks, type Job, PROGRESS_STEPS } from './job.js';
import { openRunLog } from './run-log.js';

const logRun = openRunLog(process.argv[2]!);
const { slot } = currentThread()!;

function raise(id: number): never {
  throw Object.assign(new Error(`Job ${id} failed as planned`), { id });
}

export function subtask(answer: Answer): Answer {
  logRun(~answer.id);
  return answer;
}

async function fork(answer: Answer, context: TaskContext): Promise<Answer> {
  try {
    return (await context.submit('subtask', answer)) as Answer;
  } catch (error) {
    // The subtask may have lost a thread that was not this one.
    if (!/^Thread(Crash|Start)Error$/.test((error as Error).name)) throw error;
    return answer;
  }
}

export function work(
  { id, behaviour, payload }: Job,
  context: TaskContext<typeof callbacks>,
): Answer | Promise<Answer> {
  logRun(id);
  const answer = { id, payload, slot };
  switch (behaviour) {
    case 'return':
      return payload !== undefined && id % 2 === 0 ? context.transfer(answer, [payload.buffer]) : answer;
    case 'resolve':
      return nextTurn(answer);
    case 'throw':
      return raise(id);
    case 'call':
      return context.call('echoLater', answer);
    case 'call-sync':
      return context.callSync('echo', answer);
    case 'progress':
      for (let step = 0; step < PROGRESS_STEPS; step++) context.progress(id + step);
      return answer;
    case 'fork':
      return fork(answer, context as TaskContext);
    case 'exit':
      return process.exit(1);
    case 'throw-stray':
      return new Promise(() => setImmediate(raise, id));
    case 'reject-stray':
      return new Promise(() => void Promise.resolve(id).then(raise));
    default:
      for (;;) if (behaviour === 'listen') context.throwIfInterrupted();
  }
}
