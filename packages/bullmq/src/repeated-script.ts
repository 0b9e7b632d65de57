const COMMENT = /--\[\[[\s\S]*?\]\]|--.*/;
/** Its own `end` is the first that is not indented. */
const FUNCTION = /local (?:function \w+|\w+ = function) ?\([\s\S]*?\nend(?=\s)/;
/** On one line, and not defined by an outer one of the same name. */
const VARIABLE = /local (\w+)(?: = (?!.*\b\1\b)([\w.]+(?:\[\d+\]|\(ARGV\[\d+\]\))?))?(?=\n)/;
const DECLARATION = new RegExp(`\\s+|${COMMENT.source}|${FUNCTION.source}|${VARIABLE.source}`, 'gy');

/**
 * Splits a script into the declarations with which it begins, and the rest, which also gives the variables their values.
 * Each name is declared where it was, so each function sees what it saw.
 */
function split(lua: string): { declarations: string; body: string } {
  let declarations = '';
  let assignments = '';
  let end = 0;
  for (const [text, variable, value = 'nil'] of lua.matchAll(DECLARATION)) {
    declarations += variable === undefined ? text : `local ${variable}`;
    if (variable !== undefined) assignments += `${variable} = ${value};\n`;
    end += text.length;
  }
  return { declarations, body: assignments + lua.slice(end) };
}

/**
 * A script that runs `lua` once for each of several calls, but makes its functions only once, since that
 * is a tenth of Redis's work. A call that fails has its error as its reply, unless all fail alike, as on a replica.
 */
export function repeated(lua: string): string {
  const { declarations, body } = split(lua);
  return `local batch = ARGV
local calls, argCount, varying = unpack(cjson.decode(batch[1]))
local KEYS, ARGV = {unpack(KEYS)}, {unpack(batch, 2, argCount + 1)}
local run
do
${declarations}
run = function()
${body}
end
end
local position, replies, failedAlike = argCount + 2, {}, true
for call = 1, calls do
  for _, index in ipairs(call > 1 and varying or {}) do
    if index < #KEYS then KEYS[index + 1] = batch[position] else ARGV[index + 1 - #KEYS] = batch[position] end
    position = position + 1
  end
  local succeeded, reply = pcall(run)
  if not succeeded then reply = {err = type(reply) == 'table' and reply.err or tostring(reply)} end
  replies[call] = reply or false
  failedAlike = failedAlike and not succeeded and reply.err == replies[1].err
end
return failedAlike and replies[1] or replies`;
}

/** The first call's keys, a header, that call's arguments, and then for each later call those that vary. */
export function argumentsFor(calls: readonly unknown[][], keyCount: number): unknown[] {
  const first = calls[0]!;
  const varying = [...first.keys()].filter((index) => calls.some((args) => args[index] !== first[index]));
  const packed = first.toSpliced(keyCount, 0, JSON.stringify([calls.length, first.length - keyCount, varying]));
  for (const args of calls.slice(1)) for (const index of varying) packed.push(args[index]);
  return packed;
}
