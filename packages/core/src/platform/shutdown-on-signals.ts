import type { Executor, GracefulShutdownOptions, ThreadStatus } from '../api/executor.js';
import { livePools } from '../executors/live-pools.js';
import { DEFAULT_FORCE_TIMEOUT_MS, DEFAULT_TIMEOUT_MS } from '../executors/shutdown-defaults.js';
import { checkOption, checkOptions, invalidOption, optionRules } from '../options.js';
import { systemClock } from './clock.js';
import { processWide } from './process-wide.js';
import { setImmediate } from './timers.js';

export interface SignalShutdownOptions extends Omit<GracefulShutdownOptions, 'signal'> {
  /**
   * If nothing else listens for the signal, and the process is still alive this long after the pools have stopped, the
   * signal ends it as it would have. Default 1,000.
   */
  exitDelayMs?: number | undefined;
}

const SIGNALS = ['SIGTERM', 'SIGINT'] as const;
/** A launcher such as npm passes on a signal that was sent to the whole process group, so one Ctrl-C arrives twice. */
const ECHO_MS = 50;

/** With several calls in one process, the last to finish ends it. */
const calls = processWide('signalCalls', () => ({ listeners: new WeakSet<object>(), stopping: 0 }));

function countByName(tasks: readonly { readonly name: string }[]): string {
  const counts = new Map<string, number>();
  for (const { name } of tasks) counts.set(name, (counts.get(name) ?? 0) + 1);
  return [...counts].map(([name, count]) => `${count} x "${name}"`).join(', ');
}

async function stop(pool: Executor, timeoutMs: number, forceTimeoutMs: number): Promise<void> {
  // Each line is written at once: a program that awaits one of these tasks is about to die of its cancellation.
  const say = (line: string): unknown => process.stderr.write(`Pool "${pool.name}" ${line}\n`);
  pool.shutdown();
  if (await pool.awaitTermination(timeoutMs)) return;
  const unstarted = pool.shutdownNow();
  const running = pool.threads().flatMap((thread) => thread.task ?? []);
  if (unstarted.length > 0) say(`dropped ${unstarted.length} unstarted: ${countByName(unstarted)}`);
  if (running.length > 0) say(`interrupted ${running.length} running: ${countByName(running)}`);
  if (await pool.awaitTermination(forceTimeoutMs)) return;
  const threads = pool
    .threads()
    .map((thread) => `${thread.name}${thread.task ? ` in task "${thread.task.name}"` : ''}`)
    .join(', ');
  say(`did not terminate: ${threads ? `stuck: ${threads}` : 'a plugin or policy has not finished'}`);
}

/** Writes synchronously, since the process is about to end. */
function reportAbandoned(pool: Executor): void {
  const { activeCount, queueSize } = pool.stats();
  if (activeCount === 0) return;
  // Importing this module by name would add milliseconds to every program's start.
  const { writeSync } = process.getBuiltinModule('node:fs');
  writeSync(2, `Pool "${pool.name}" was ended by a second signal: ${activeCount} running, ${queueSize} unstarted\n`);
}

/**
 * The package signal-exit, which many others load, ends the process only if nobody else listens. Each copy has one
 * listener, and counts itself where other such libraries can see it: version 4 in the first place, and 3 in the second.
 */
function signalExitListeners(): number {
  const emitters = [
    Reflect.get(globalThis, Symbol.for('signal-exit emitter')),
    Reflect.get(process, '__signal_exit_emitter__'),
  ];
  return emitters.reduce((total, emitter) => total + (emitter?.count ?? 0), 0);
}

function applicationListens(signal: NodeJS.Signals): boolean {
  return process.listeners(signal).filter((listener) => !calls.listeners.has(listener)).length > signalExitListeners();
}

/** The kernel drops a signal that process 1, as in a container, has no listener for. So that one ends itself. */
function exitAsProcessOne(signal: NodeJS.Signals): never {
  const isStuck = ({ state, threadId }: ThreadStatus): boolean => state === 'terminating' && threadId !== undefined;
  // `process.exit` would wait for a worker thread that is inside a native call, and even SIGKILL is dropped.
  if (livePools().some((pool) => pool.threads().some(isStuck))) process.abort();
  process.exit(128 + process.getBuiltinModule('node:os').constants.signals[signal]);
}

/** Lets the signal do what it would have done without the pools. */
function raiseAgain(signal: NodeJS.Signals): void {
  if (process.pid === 1 && !applicationListens(signal)) exitAsProcessOne(signal);
  for (const listener of process.listeners(signal)) if (calls.listeners.has(listener)) process.off(signal, listener);
  process.kill(process.pid, signal);
}

/** Not `process.exit`, which waits for a thread that is inside a native call. */
function die(signal: NodeJS.Signals): void {
  if (process.pid === 1) exitAsProcessOne(signal);
  process.removeAllListeners(signal);
  process.kill(process.pid, signal);
}

/**
 * On SIGTERM or SIGINT, shuts the pools down gracefully and says on stderr what was dropped or interrupted. A second
 * signal ends the process. Returns a function that undoes the call.
 */
export function shutdownOnSignals(
  pools: Executor | Iterable<Executor>,
  options: SignalShutdownOptions = {},
): () => void {
  if (typeof pools !== 'object' || pools === null) throw invalidOption('pools', pools, 'a pool or an array of pools');
  const executors = Symbol.iterator in pools ? [...pools] : [pools];
  const { duration, withMethods } = optionRules;
  for (const pool of executors) checkOption('Each of pools', pool, withMethods('a pool', 'shutdownGracefully'));
  checkOptions(options, { timeoutMs: duration, forceTimeoutMs: duration, exitDelayMs: duration });
  const { timeoutMs = DEFAULT_TIMEOUT_MS, forceTimeoutMs = DEFAULT_FORCE_TIMEOUT_MS, exitDelayMs = 1000 } = options;
  let stopping = false;
  let mayEcho: NodeJS.Signals | undefined;

  function endEchoes(): void {
    // Signals that came while this thread was busy are read before an immediate runs.
    setImmediate(() => {
      mayEcho = undefined;
    });
  }

  async function onSignal(signal: NodeJS.Signals): Promise<void> {
    if (signal === mayEcho) return;
    if (stopping) {
      executors.forEach(reportAbandoned);
      die(signal);
      return;
    }
    stopping = true;
    mayEcho = signal;
    systemClock.setTimer(endEchoes, ECHO_MS, false);
    calls.stopping++;
    const listensAlone = !applicationListens(signal);
    await Promise.all(executors.map((pool) => stop(pool, timeoutMs, forceTimeoutMs)));
    if (--calls.stopping === 0 && listensAlone) systemClock.setTimer(() => raiseAgain(signal), exitDelayMs, false);
  }

  // First in line, so that it still sees an application's `once` listener.
  for (const signal of SIGNALS) process.prependListener(signal, onSignal);
  calls.listeners.add(onSignal);
  return () => {
    for (const signal of SIGNALS) process.off(signal, onSignal);
  };
}
