import type { Redis } from 'ioredis';
import { argumentsFor, repeated } from './repeated-script.js';

/** The two that run for every job. A script that is not named here runs as BullMQ calls it. */
const BATCHED = /^(addStandardJob|moveToFinished)\b/;
/** Enough to share a command's cost, and few enough that Redis works on these while the next are made. */
export const MOST_CALLS = 16;

type Script = (args: unknown[]) => Promise<unknown>;

interface Call {
  /** The script's keys, then its arguments. */
  readonly args: unknown[];
  resolve(reply: unknown): void;
  reject(error: unknown): void;
}

function settle(calls: readonly Call[], replies: Promise<unknown>): void {
  replies.then(
    (all) => {
      for (const [index, reply] of (all as unknown[]).entries()) {
        if (reply instanceof Error) calls[index]!.reject(reply);
        else calls[index]!.resolve(reply);
      }
    },
    (error) => {
      for (const call of calls) call.reject(error);
    },
  );
}

function gathering(runAll: Script, keyCount: number): Script {
  let calls: Call[] = [];
  const flush = (): void => {
    if (calls.length === 0) return;
    settle(
      calls,
      runAll(
        argumentsFor(
          calls.map((call) => call.args),
          keyCount,
        ),
      ),
    );
    calls = [];
  };
  return (args) =>
    new Promise((resolve, reject) => {
      if (calls.length > 0 && calls[0]!.args.length !== args.length) flush();
      const count = calls.push({ args, resolve, reject });
      if (count === MOST_CALLS) flush();
      else if (count === 1) setImmediate(flush);
    });
}

/**
 * Makes one command of a turn's calls of one of BullMQ's scripts. Each call has some twenty arguments, nearly all the
 * same each time, and sending them is most of what a job costs this process. What the scripts do is unchanged.
 */
export function batchScripts(client: Redis): void {
  const define = client.defineCommand.bind(client);
  const scripts = client as unknown as Record<string, Script>;
  client.defineCommand = (name, definition) => {
    define(name, definition);
    const { lua, numberOfKeys } = definition;
    if (!BATCHED.test(name) || numberOfKeys === undefined) return;
    define(`${name}:batch`, { lua: repeated(lua), numberOfKeys });
    scripts[name] = gathering((args) => scripts[`${name}:batch`]!(args), numberOfKeys);
  };
}
