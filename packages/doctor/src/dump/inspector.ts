import { performance } from 'node:perf_hooks';
import { setTimeout as sleep } from 'node:timers/promises';
import { type ExitLock, exitLocks } from '@threadwright/core';
import type { Reading } from './stack-reader.js';
import { StackSurvey } from './stack-survey.js';

const POLL_MS = 1;
const LONGEST_POLL_MS = 50;
/** A thread ends within milliseconds. One that has been ending for this long is held up, and is not waited for. */
const STUCK_MS = 1000;
/** How long an exiting process waits for an evaluation that is under way. */
const EVALUATION_MS = 200;

/**
 * Adds to `held` the lock of every thread that is not ending, in any pool, and waits for the rest to be gone. Calls
 * `start` in the same turn as the last check. Undefined if the time ran out first.
 */
async function whenNoneIsEnding<Result>(
  held: Map<number, ExitLock>,
  timeoutMs: number,
  start: () => Result,
): Promise<Result | undefined> {
  for (const deadline = performance.now() + timeoutMs; ; await sleep(POLL_MS)) {
    let isSafe = true;
    for (const [threadId, lock] of exitLocks()) {
      if (held.has(threadId)) continue;
      if (lock.tryAcquire()) held.set(threadId, lock);
      else if (performance.now() - lock.endingSince! < STUCK_MS) isSafe = false;
    }
    if (isSafe) return start();
    if (performance.now() >= deadline) return undefined;
  }
}

async function complete(survey: StackSurvey, timeoutMs: number): Promise<void> {
  const beforeExit = (): void => {
    // Exiting terminates the threads, and would wait for ever for one that lost its termination to an evaluation.
    const neverNotified = new Int32Array(new SharedArrayBuffer(4));
    for (
      const end = performance.now() + EVALUATION_MS;
      survey.isEvaluating && performance.now() < end;
      survey.advance()
    )
      Atomics.wait(neverNotified, 0, 0, POLL_MS);
    survey.close();
  };
  process.on('exit', beforeExit);
  try {
    // Time in which the owner was too busy to ask is not held against the threads.
    let waitedMs = 0;
    for (survey.advance(); !survey.isDone; survey.advance()) {
      if (waitedMs >= timeoutMs)
        survey.abandon(`no answer within ${timeoutMs} ms: it is in a native call, such as execSync, or starved of CPU`);
      const sleptAt = performance.now();
      await sleep(POLL_MS);
      waitedMs += Math.min(performance.now() - sleptAt, LONGEST_POLL_MS);
    }
  } finally {
    process.off('exit', beforeExit);
    survey.close();
  }
}

function whyUnread(threadId: number): string {
  const lock = exitLocks().get(threadId);
  if (lock === undefined) return 'it has exited, or is not from workerThreads() and cannot be read safely';
  if (lock.endingSince === undefined) return 'it has not started yet';
  return 'it is ending, and cannot be read safely. If that lasts, it is in a native call, such as execSync';
}

function whyNoInspector({ code, message }: NodeJS.ErrnoException): string {
  if (code !== 'ERR_ACCESS_DENIED') return message;
  const lacksFlag = !process.allowedNodeEnvironmentFlags.has('--allow-inspector');
  return `Node's permission model needs --allow-inspector${lacksFlag ? ', which this version of Node lacks' : ''}`;
}

async function read(threadIds: readonly number[], timeoutMs: number): Promise<Map<number, Reading>> {
  const readings = new Map<number, Reading>();
  const held = new Map<number, ExitLock>();
  let failure: string | undefined;
  try {
    const survey = await whenNoneIsEnding(held, timeoutMs, () => new StackSurvey(new Set(threadIds), held, readings));
    if (survey === undefined)
      failure = `no stack can be read safely while a thread ends, which took over ${timeoutMs} ms`;
    else await complete(survey, timeoutMs);
  } catch (error) {
    failure = `the inspector is not available: ${whyNoInspector(error as NodeJS.ErrnoException)}`;
  }
  for (const threadId of threadIds)
    if (!readings.has(threadId)) readings.set(threadId, { failure: failure ?? whyUnread(threadId) });
  for (const lock of held.values()) lock.release();
  return readings;
}

let lastRead: Promise<unknown> = Promise.resolve();

/** Gives a reading for each `threadId`. Calls take turns, since ones that overlap could keep a thread from ever ending. */
export function readStacks(threadIds: readonly number[], timeoutMs: number): Promise<Map<number, Reading>> {
  if (threadIds.length === 0) return Promise.resolve(new Map());
  const readings = lastRead.then(() => read(threadIds, timeoutMs));
  lastRead = readings;
  return readings;
}
