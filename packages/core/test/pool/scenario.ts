import fc from 'fast-check';

// What the model test draws at random: a pool's options, and what its user and its threads then do.

const sometimes = (arbitrary, weight = 3) => fc.oneof({ weight, arbitrary: fc.constant(undefined) }, arbitrary);
/** `pick` chooses the task or thread that the event is about. */
const event = (type, weight, fields = {}) => ({
  type,
  weight,
  arbitrary: fc.record({ type: fc.constant(type), pick: fc.nat(20), ...fields }, { noNullPrototype: true }),
});

const taskFields = {
  bytes: fc.nat(60),
  priority: fc.nat(2),
  timeoutMs: sometimes(fc.integer({ min: 5, max: 80 }), 5),
  queueTimeoutMs: sometimes(fc.nat(80), 5),
  orderKey: sometimes(fc.nat(1)),
  threadKey: sometimes(fc.nat(4)),
};

const userEvents = [
  event('submit', 70, {
    ...taskFields,
    how: fc.constantFrom('submit', 'submit', 'whenReady', 'whenReady', 'execute'),
    hasSignal: sometimes(fc.constant(true), 5),
  }),
  event('cancel', 10, { severity: fc.constantFrom('force', 'force', 'signal', 'leave') }),
  event('abortSignal', 1),
  event('resize', 5, { core: fc.nat(3), extra: fc.nat(2) }),
  event('prestart', 2),
  event('pause', 2),
  event('resume', 4),
  event('hold', 2),
  event('release', 2),
  event('cancelQueued', 1),
  event('whenIdle', 2),
  event('recycleThreads', 2),
  event('stats', 3),
  event('shutdown', 1),
  event('shutdownNow', 1),
];

/** These need nothing of the owner, so they can also happen in the middle of an operation. */
const concurrentEvents = [
  event('take', 60),
  event('look', 10),
  event('claim', 10),
  event('finish', 40),
  event('fail', 6),
  // With two keys, two parents could each wait for the key that the other holds.
  event('fork', 14, { ...taskFields, orderKey: sometimes(fc.constant(0)) }),
  event('standAtYield', 5),
  event('goOn', 12),
];

const otherEvents = [
  event('becomeReady', 30),
  event('leave', 14),
  event('crash', 4),
  event('wearOut', 2),
  event('block', 2),
  event('collect', 25),
  event('catchUp', 12),
  event('finishOnCaller', 4),
  event('tick', 14),
  event('longTick', 2),
  event('microtasks', 4),
];

const allEvents = [...userEvents, ...concurrentEvents, ...otherEvents];
const ESSENTIAL = ['submit', 'take', 'becomeReady'];

const drawn = fc.record({
  omitted: fc.subarray(['throw', ...allEvents.map(({ type }) => type)].filter((type) => !ESSENTIAL.includes(type))),
  core: fc.nat(3),
  extra: fc.nat(2),
  capacity: fc.integer({ min: 1, max: 6 }),
  windowSize: fc.constantFrom(Infinity, Infinity, 2),
  tasksPerThread: fc.constantFrom(1, 1, 2, 3),
  queue: fc.constantFrom('default', 'array', 'priority', 'synchronous', 'stack'),
  policy: fc.constantFrom('abort', 'discard', 'evict', 'caller', 'defer'),
  growth: fc.constantFrom('queue-first', 'eager'),
  allowCoreThreadTimeOut: fc.boolean(),
  hasPlugin: fc.boolean(),
  rescues: fc.boolean(),
  usesKeys: fc.boolean(),
  /** Otherwise it is shut down with its work unfinished. */
  finishesWhileRunning: fc.boolean(),
  events: fc.array(fc.oneof(...allEvents), { maxLength: 200, size: 'max' }),
  /** One for each call of a hook, a queue, a comparator, a policy or a getter: it throws, or calls the pool. */
  misdeeds: fc.array(sometimes(fc.oneof(event('throw', 50), ...userEvents), 4), { maxLength: 200, size: 'max' }),
  /** One for each call of the backend inside an operation. */
  races: fc.array(sometimes(fc.oneof(...concurrentEvents)), { maxLength: 200, size: 'max' }),
});

/** Each scenario leaves out some kinds of event. With all of them, one would too often undo what another had built up. */
export const scenario = drawn.map(({ omitted, events, misdeeds, races, ...options }) => {
  const unlessOmitted = (next) => (omitted.includes(next?.type) ? undefined : next);
  return {
    ...options,
    events: events.filter(unlessOmitted),
    misdeeds: misdeeds.map(unlessOmitted),
    races: races.map(unlessOmitted),
  };
});
