// Sends a value over every route after the owner and the thread have both replaced built-ins.
import assert from 'node:assert/strict';
import { fingerprint } from './fingerprint.mjs';
import { replaceBuiltIns } from './replace-built-ins.mjs';
import { openRoutes } from './routes.mjs';

const value = [
  Array.from({ length: 70 }, (_, id) => ({ id, at: new Date(id) })),
  new (class {})(),
  '漢'.repeat(400_000),
];
const expected = fingerprint(structuredClone(value));
const { pool, routes, close } = openRoutes(process.argv[2]);
await pool.submit('replace');
replaceBuiltIns();
for (const [name, send] of Object.entries(routes)) {
  /(\d+)/.test('abc 123');
  const answer = send(value);
  if (name === 'submit') assert.equal(RegExp.$1, '123');
  assert.deepEqual(fingerprint((await answer).value), expected, name);
}
await close();
console.log(Object.keys(routes).join());
