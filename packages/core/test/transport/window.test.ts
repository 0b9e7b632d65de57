import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Claimer } from '../../src/transport/claimer.js';
import { COUNTER_MASK, ENTRY_COUNT, HEAD, SLOT_WINDOW_BYTES, TAIL } from '../../src/transport/layout.js';
import { ANY_THREAD, Window } from '../../src/transport/window.js';

/** Starts just short of where positions wrap round. */
function makeWindow(threads = 2) {
  const buffer = new SharedArrayBuffer(SLOT_WINDOW_BYTES);
  const words = new Int32Array(buffer);
  words[TAIL] = words[HEAD] = COUNTER_MASK - 20;
  const window = new Window(buffer, 0);
  let count = 0;
  function publish() {
    const task = { runId: 0, header: 0, offset: ++count, extras: undefined };
    window.publish(task, ANY_THREAD);
    return task;
  }
  function churn(times) {
    for (let turn = 0; turn < times; turn++) window.withdraw(publish());
  }
  return {
    window,
    publish,
    churn,
    claimers: Array.from({ length: threads }, (_, index) => new Claimer(buffer, index + 1, 0)),
  };
}

test('of two threads and the owner that all see a task open, one gets it', () => {
  const { window, publish, claimers } = makeWindow();
  const task = publish();
  expect(claimers.map((claimer) => claimer.peek())).toEqual([true, true]);
  expect([claimers[1].claim(), claimers[0].claim(), window.withdraw(task)]).toEqual([true, false, false]);
  expect([window.claimantOf(task), window.claimedBy(2), window.claimedBy(1)]).toEqual([2, [task], []]);
});

test('a thread that stalls for a lap cannot claim the task that has taken over the entry', () => {
  const { window, publish, churn, claimers } = makeWindow();
  const first = publish();
  claimers[0].peek();
  window.withdraw(first);
  churn(ENTRY_COUNT - 1);
  const second = publish();
  expect(claimers[0].claim()).toBe(false);
  expect([claimers[0].peek(), claimers[0].offset, claimers[0].claim()]).toEqual([true, second.offset, true]);
});

test('in any interleaving, tasks are claimed in order, once, and the owner knows by whom', () => {
  const step = fc.tuple(
    fc.constantFrom('publish', 'publish', 'peek', 'claim', 'finish', 'withdraw', 'churn', 'reopen'),
    fc.nat(2),
    fc.nat(ENTRY_COUNT),
  );
  const property = fc.property(fc.array(step, { maxLength: 120, size: 'max' }), (steps) => {
    const { window, publish, churn, claimers } = makeWindow(3);
    const open = [];
    const claimed = [[], [], []];
    const peeked = [false, false, false];
    for (const [action, thread, number] of steps) {
      const claimer = claimers[thread];
      if (action === 'publish') open.push(publish());
      else if (action === 'churn') churn(number);
      else if (action === 'peek') {
        peeked[thread] = claimer.peek();
        expect(peeked[thread] ? claimer.offset : undefined).toBe(open[0]?.offset);
      } else if (action === 'claim' && peeked[thread] && claimer.claim()) {
        expect(claimer.offset).toBe(open[0].offset);
        claimed[thread].push({ task: open.shift(), runId: claimer.runId });
      } else if (action === 'finish' && claimed[thread].length > 0) {
        const { task, runId } = claimed[thread].shift();
        expect(window.find(runId)).toBe(task);
        window.remove(task);
      } else if (action === 'withdraw' && open.length > 0)
        expect(window.withdraw(open.splice(number % open.length, 1)[0])).toBe(true);
      else if (action === 'reopen' && claimed[thread].length > 0) {
        open.unshift(claimed[thread].pop().task);
        window.remove(open[0]);
        window.reopen([open[0]]);
      }
      expect([window.size, window.hasOpenTask()]).toEqual([open.length + claimed.flat().length, open.length > 0]);
      expect(window.claimedBy(thread + 1)).toEqual(claimed[thread].map(({ task }) => task));
    }
  });
  fc.assert(property, { seed: 20270104, numRuns: 150 });
});
