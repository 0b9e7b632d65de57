// Shared by both stores' tests and by the long runs in scripts/.
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdtempSync, readFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

export const TASKS = new URL('./tasks.mjs', import.meta.url);

export const makeDirectory = () => mkdtempSync(join(tmpdir(), 'backlog-'));

/** A store is described in JSON, so that another process can open the same one. */
export async function openStore({ module, factory, argument }) {
  return (await import(module))[factory](argument);
}

export const local = (path) => ({ module: '@threadwright/durable', factory: 'localStore', argument: path });

/** The JSON lines of a file, up to the last whole one. */
export function readLines(file) {
  return existsSync(file)
    ? readFileSync(file, 'utf8')
        .split('\n')
        .slice(0, -1)
        .map((line) => JSON.parse(line))
    : [];
}

export async function until(condition, timeoutMs = 50_000) {
  const deadline = performance.now() + timeoutMs;
  while (!(await condition())) {
    if (performance.now() > deadline) throw new Error(`Still waiting for ${condition}`);
    await sleep(10);
  }
}

export function startService(configuration) {
  const child = fork(new URL('./service.mjs', import.meta.url), [JSON.stringify(configuration)], { execArgv: [] });
  const exited = once(child, 'exit');
  const errors = [];
  child.on('message', ({ error }) => error && errors.push(error));
  return {
    child,
    errors,
    exited,
    ready: once(child, 'message'),
    isAlive: () => child.exitCode === null && child.signalCode === null,
    stopAdding() {
      child.send('stop adding');
      return new Promise((resolve) => child.on('message', ({ stoppedAdding }) => stoppedAdding && resolve()));
    },
    /** Fails if the process had ended by any other cause. */
    async kill() {
      child.kill('SIGKILL');
      const [code, signal] = await exited;
      if (signal !== 'SIGKILL') throw new Error(`The service ended by itself, with ${signal ?? code}`);
    },
  };
}

/** Compares what was acknowledged with what ran. */
export function audit({ log, acknowledgements }) {
  const starts = readLines(log).filter((start) => start.id !== undefined);
  const ran = new Set(starts.map((start) => start.label));
  const acknowledged = readLines(acknowledgements);
  return {
    acknowledged: acknowledged.length,
    lost: acknowledged.filter((label) => !ran.has(label)).length,
    ranAgain: starts.length - ran.size,
    repeatedAttemptNumbers: starts.length - new Set(starts.map(({ id, attempt }) => `${id} ${attempt}`)).size,
  };
}
