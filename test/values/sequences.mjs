// Sends seeded sequences of values over every route, and compares each arrival with structuredClone.
import assert from 'node:assert/strict';
import fc from 'fast-check';
import { anyValue } from './any-value.mjs';
import { fingerprint } from './fingerprint.mjs';
import { openRoutes } from './routes.mjs';

class Collection extends Map {
  [Symbol.iterator]() {
    return this.values();
  }
}
class Account {
  id = 7;
}

/** Values that share a prototype and differ in their copy, that are refused, or that take another way for their size. */
const awkward = fc
  .constantFrom(
    () => new URL('file:///a'),
    () => Object.assign(new URL('file:///a'), { own: 1 }),
    () => new Collection([['user1', 'alice']]),
    () => Object.create(Collection.prototype),
    () => new Account(),
    () => Object.create(Account.prototype),
    () => Object.setPrototypeOf(new Set([1]), Account.prototype),
    () => Object.assign(Object.create(Promise.prototype), { own: 1 }),
    () => Promise.resolve(),
    () => ({ run() {} }),
    () => Array.from({ length: 70 }, (_, id) => ({ id, name: `row ${id}` })),
    () => ['é'.repeat(700_000), '漢\ud800'.repeat(20_000)],
    () => new Uint16Array(new ArrayBuffer(40_000, { maxByteLength: 50_000 }), 2).fill(7),
  )
  // In an array, so that no promise is awaited on the way.
  .map((make) => [make()]);

const printed = (value) => fingerprint(value).join('\n');
const cloned = async (value) => printed(structuredClone(value));

function refusal(error) {
  if ((error.cause ?? error).name !== 'DataCloneError') throw error;
  return 'refused';
}

const { routes, close } = openRoutes(process.argv[2]);
const steps = fc.array(fc.oneof(anyValue, awkward), { minLength: 1, maxLength: 8 });
let compared = 0;
const property = fc.asyncProperty(steps, async (values) => {
  for (const value of values) {
    const expected = await cloned(value).then((clone) => [clone, clone], refusal);
    for (const [name, send] of Object.entries(routes)) {
      const arrived = await send(value).then((answer) => [answer.seen, printed(answer.value)], refusal);
      assert.deepEqual({ [name]: arrived }, { [name]: expected });
      compared++;
    }
  }
});
await fc.assert(property, { seed: Number(process.env.SEED ?? 20270104), numRuns: Number(process.env.RUNS ?? 40) });
await close();
console.log(compared);
