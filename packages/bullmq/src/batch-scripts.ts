import type { Redis } from 'ioredis';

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

/**
 * Runs `lua` once for each of several calls. Its arguments are a header, the first call's own, and then for each later
 * call those that vary. A call that fails has its error as its reply, unless all fail alike, as on a read-only replica.
 */
function repeated(lua: string): string {
  return `local function run(KEYS, ARGV) ${lua}
end
local calls, argCount, varying = unpack(cjson.decode(ARGV[1]))
local keys, args, position = {unpack(KEYS)}, {unpack(ARGV, 2, argCount + 1)}, argCount + 2
local replies, failedAlike = {}, true
for call = 1, calls do
  for _, index in ipairs(call > 1 and varying or {}) do
    if index < #keys then keys[index + 1] = ARGV[position] else args[index + 1 - #keys] = ARGV[position] end
    position = position + 1
  end
  local succeeded, reply = pcall(run, keys, args)
  if not succeeded then reply = {err = type(reply) == 'table' and reply.err or tostring(reply)} end
  replies[call] = reply or false
  failedAlike = failedAlike and not succeeded and reply.err == replies[1].err
end
return failedAlike and replies[1] or replies`;
}

function argumentsFor(calls: readonly Call[], keyCount: number): unknown[] {
  const first = calls[0]!.args;
  const varying = [...first.keys()].filter((index) => calls.some(({ args }) => args[index] !== first[index]));
  const packed = first.toSpliced(keyCount, 0, JSON.stringify([calls.length, first.length - keyCount, varying]));
  for (let call = 1; call < calls.length; call++) for (const index of varying) packed.push(calls[call]!.args[index]);
  return packed;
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
    settle(calls, runAll(argumentsFor(calls, keyCount)));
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
 * same each time, and sending them is most of what a job costs this process. The scripts themselves are unchanged.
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
