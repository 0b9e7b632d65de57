import { afterAll, afterEach, beforeAll, describe, expect, test, vi } from 'vitest';
import { Claimer } from '../../../src/transport/claimer.js';
import * as layout from '../../../src/transport/layout.js';
import { programsFor } from './actors.js';
import { explore, Violation } from './explorer.js';
import { scenarios } from './scenarios.js';
import { globals } from './stand-ins.js';

// The pool, its backend, the transports and the threads' code are the real ones. Only what is below them is replaced.

const standIns = vi.hoisted(() => () => import('./stand-ins.js'));
const changing = vi.hoisted(() => (name) => async (original) => ({
  ...(await original()),
  ...(await standIns())[name],
}));

vi.mock('../../../src/platform/timers.js', changing('timers'));
vi.mock('../../../src/platform/ports.js', changing('ports'));
vi.mock('../../../src/platform/host.js', changing('host'));
vi.mock('../../../src/platform/thread-process.js', changing('threadProcess'));
vi.mock('../../../src/transport/shared/reuse.js', changing('reuse'));
vi.mock('../../../src/values/index.js', changing('values'));
vi.mock('../../../src/platform/event-loop.js', async (original) => ({
  ...(await original()),
  soon: (await standIns()).soon,
}));
vi.mock('../../../src/platform/clock.js', async () =>
  (await standIns()).clock((await import('../../../src/platform/event-loop.js')).TimeSlice),
);
vi.mock('../../../src/platform/thread-output.js', () => ({ forwardOutput() {}, keepOutputOpen() {} }));
vi.mock('../../../src/platform/stack.js', () => ({ ensureStack() {} }));
vi.mock('../../../src/platform/load-module.js', () => ({
  loadModule: async () => globalThis.exploredTasks,
  adviceFor() {},
}));
vi.mock('../../../src/backends/threads/source.js', () => ({ threadSource: '' }));
vi.mock('../../../src/backends/threads/forgotten-pools.js', () => ({ releaseWhenCollected() {} }));
// A window of four entries comes round within a few tasks.
vi.mock('../../../src/transport/layout.js', async (original) => {
  const real = await original();
  return { ...real, ENTRY_COUNT: 4, entryAt: (position) => real.entryAt(position & 3) };
});

beforeAll(async () => {
  const { tasks } = await import('./actors.js');
  for (const [name, value] of Object.entries({ ...globals, exploredTasks: tasks })) vi.stubGlobal(name, value);
});
afterEach(() => vi.restoreAllMocks());
afterAll(() => vi.unstubAllGlobals());

const { EXTRA_DETOURS = 0 } = process.env;

describe('in every schedule within the bound, each task runs at most once and ends, and no wake-up is lost', () => {
  test.for(Object.entries(scenarios))('%s', { timeout: 3_600_000 }, async ([, scenario]) => {
    const states = await explore(programsFor(scenario), {
      ...scenario,
      detours: scenario.detours + Number(EXTRA_DETOURS),
    });
    // A scenario in which nothing races would prove nothing.
    expect(states).toBeGreaterThan(500);
  });
});

const { entryAt, ENTRY_INPUT_OFFSET, RECORDS, RECORD_ID, SLEEP_STATE, ASLEEP, WAKE_OWNER_BELOW } = layout;
const WINDOW = 'buffer 1';
const FIRST_THREAD = 'buffer 2';

/** Puts off the stores that match until their actor next waits, as if the code made them last. */
const lateStores = (buffer, indexes, matches = () => true) => ({
  isLate: (kind, name, value) =>
    kind === 'store' && matches(value) && indexes.some((index) => name === `${buffer} word ${index}`),
});

function readAfterClaiming() {
  const { claim } = Claimer.prototype;
  vi.spyOn(Claimer.prototype, 'claim').mockImplementation(function () {
    return claim.call(this) && this.read(this.runId);
  });
  return {};
}

const FALLING_ASLEEP = 'each side falls asleep as the other has work for it';
const firstRecords = Array.from({ length: 32 }, (_, index) => RECORDS.start / 4 + 2 * index + RECORD_ID);

test.for([
  [
    '1, an entry is filled after TAIL is stored',
    FALLING_ASLEEP,
    /at most once|not valid JSON|own result|only with its thread/,
    () =>
      lateStores(
        WINDOW,
        [0, 1, 2, 3].map((position) => entryAt(position) + ENTRY_INPUT_OFFSET),
      ),
  ],
  [
    '2, a claim is a load and then a store',
    'two threads claim three tasks',
    /at most once/,
    () => ({ splitsSwaps: true }),
  ],
  [
    '2, a withdrawal is a load and then a store',
    'the window comes round while a thread stands still',
    /at most once|TypeError/,
    () => ({ splitsSwaps: true }),
  ],
  [
    '3, an entry is read after the claim',
    'the window comes round while a thread stands still',
    /at most once|own result/,
    readAfterClaiming,
  ],
  [
    '5, a record is filled after it is made visible',
    FALLING_ASLEEP,
    /owner failed/,
    () => lateStores(FIRST_THREAD, firstRecords),
  ],
  [
    '6, a message is counted before it is posted',
    'a thread chooses between its two windows',
    /thread-1 failed/,
    () => ({ isLate: (kind, name) => kind === 'post' && name.endsWith(' down') }),
  ],
  [
    '7, a thread says that it sleeps after its last look',
    FALLING_ASLEEP,
    /All wait/,
    () => lateStores(FIRST_THREAD, [SLEEP_STATE], (value) => value === ASLEEP),
  ],
  [
    '8, the owner says that it sleeps after its last look',
    FALLING_ASLEEP,
    /All wait/,
    () => lateStores(WINDOW, [WAKE_OWNER_BELOW], (value) => value !== 0),
  ],
])('the search finds a breach of rule %s', async ([, name, symptom, makeFault]) => {
  const scenario = scenarios[name];
  const fault = makeFault();
  const search = (detours) => explore(programsFor(scenario), { detours, fault });
  // It is a race: only an unlucky schedule shows it.
  await search(0);
  const violation = await search(scenario.detours).catch((error) => error);
  expect(violation).toBeInstanceOf(Violation);
  expect(violation.message.split('\n')[0]).toMatch(symptom);
});
