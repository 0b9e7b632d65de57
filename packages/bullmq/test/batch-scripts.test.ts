import { Redis } from 'ioredis';
import { expect, onTestFinished, test } from 'vitest';
import { batchScripts } from '../src/batch-scripts.js';
import { withRedis } from './support/needs-redis.js';
import { startRedis } from './support/redis-server.mjs';

const LUA = `--[[ Like BullMQ's scripts, it begins with variables and functions.
end
]]
local rcall = redis.call
-- Reads its own call's arguments.
local function isNothing()
  if ARGV[1] == 'nothing' then
    return true
  end
end
local list = KEYS[1]
local pushed
local function push()
  assert(pushed == nil)
  pushed = true
  return rcall('RPUSH', list, ARGV[1])
end
local type = type
if isNothing() then return end
local length = push()
return {length, KEYS[1], ARGV[1], #ARGV, type(list)} -- a comment that ends the script`;

async function connect() {
  const redis = await startRedis();
  const client = new Redis(redis.connection);
  onTestFinished(() => {
    client.disconnect();
    return redis.remove();
  });
  batchScripts(client);
  client.defineCommand('moveToFinished:1', { lua: LUA, numberOfKeys: 1 });
  client.defineCommand('other:1', { lua: LUA, numberOfKeys: 1 });
  const commandCount = async () =>
    [...(await client.info('commandstats')).matchAll(/cmdstat_eval\w*:calls=(\d+)/g)].reduce(
      (sum, [, calls]) => sum + Number(calls),
      0,
    );
  return { client, commandCount };
}

withRedis(() => {
  test('batched calls have the outcomes that they have one by one, in fewer commands', async () => {
    const { client, commandCount } = await connect();
    const values = ['ü]]"', Buffer.from('bytes'), 7, undefined, 'nothing', 'nothing', ''];
    const calls = Array.from({ length: 50 }, (_, index) => [
      ['first', 'second', 'not a list'][index % 3],
      values[index % values.length],
      ...(index === 40 ? ['one more'] : []),
    ]);
    const outcomesOf = async (script) => {
      await client.flushall();
      await client.set('not a list', 1);
      const replies = calls.map((args) => client[script](args).catch(({ message }) => /WRONGTYPE/.test(message)));
      return Promise.all(replies);
    };
    const batched = await outcomesOf('moveToFinished:1');
    expect(await commandCount()).toBe(5);
    expect(batched).toEqual(await outcomesOf('other:1'));
    expect(batched.slice(0, 5)).toEqual([
      [1, 'first', 'ü]]"', 1, 'string'],
      [1, 'second', 'bytes', 1, 'string'],
      true,
      [2, 'first', '', 1, 'string'],
      null,
    ]);
  });

  test('a batch that fails as a whole is one error, so the client can see a failover', async () => {
    const { client } = await connect();
    const seen = [];
    client.options.reconnectOnError = ({ message }) => void seen.push(message);
    await client.config('SET', 'min-replicas-to-write', '1');
    const outcomes = await Promise.allSettled([1, 2].map((value) => client['moveToFinished:1'](['list', value])));
    expect(outcomes.map(({ reason }) => reason.message)).toEqual([seen[0], seen[0]]);
    expect(seen).toEqual([expect.stringMatching(/^NOREPLICAS/)]);
  });
});
