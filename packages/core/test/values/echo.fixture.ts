import assert from 'node:assert/strict';
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { isDeepStrictEqual } from 'node:util';
import { parentPort, Worker } from 'node:worker_threads';
import { pack, unpack } from '../../src/values';

function values() {
  return [
    Array.from({ length: 200 }, (_, id) => JSON.parse(`{"id":${id},"toString":"shadowed","__proto__":{"é漢":[]}}`)),
    Object.assign(new TypeError('failed', { cause: new Map([[1n, new Date(2)]]) }), { code: 'E_FAILED' }),
    ['漢'.repeat(99), new Float64Array([-0, 1.5]), Buffer.alloc(1 << 20, 'abc'), 'x'.repeat(1 << 20)],
  ];
}

async function check(name, peer, post) {
  let chain = null;
  for (let level = 0; level < 50_000; level++) chain = { chain };
  const sent = values();
  post(pack([sent, chain]));
  const [received, receivedChain] = unpack((await once(peer, 'message'))[0]);
  assert.ok(isDeepStrictEqual(received, sent), 'the values differ');
  assert.throws(() => pack([[].values()]), /Array Iterator at \[0\]/);
  assert.equal(received[1].stack, sent[1].stack);
  let depth = 0;
  for (let link = receivedChain; link; link = link.chain) depth++;
  assert.equal(depth, 50_000);
  console.log(`${name} echoed`);
}

if (parentPort) {
  const reply = pack(unpack((await once(parentPort, 'message'))[0]));
  parentPort.postMessage(reply, reply.transfer);
} else if (process.send) {
  process.once('message', (packed) => process.send(pack(unpack(packed))));
} else {
  const thread = new Worker(import.meta.filename, { resourceLimits: { stackSizeMb: 0.5 } });
  await check('thread', thread, (packed) => thread.postMessage(packed, packed.transfer));
  const child = fork(import.meta.filename, { serialization: 'advanced' });
  await check('child', child, (packed) => child.send(packed));
}
