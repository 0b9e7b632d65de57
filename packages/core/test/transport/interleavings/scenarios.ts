import { decide, messageOn } from './actors.js';

const MIB = 1024 * 1024;

const all = (submit, name, inputs, options) => Promise.all(inputs.map((input) => submit(name, input, options)));
const ids = (...list) => list.map((id) => ({ id }));

/** Takes back what has not started, which must then never run. */
function takeBack(pool) {
  for (const { input } of pool.shutdown.cancelQueued()) decide(input.id);
}

/** Each begins with its threads asleep. `detours` and `deaths` are the bound up to which every schedule is tried. */
export const scenarios = {
  'two threads claim three tasks': {
    threads: 2,
    detours: 2,
    play: ({ submit }) => all(submit, 'echo', ids('a', 'b', 'c')),
  },
  'each side falls asleep as the other has work for it': {
    threads: 1,
    detours: 3,
    async play({ submit }) {
      await submit('echo', { id: 'a' });
      await submit('echo', { id: 'b' });
    },
  },
  'two tasks that wait for each other wake both threads': {
    threads: 2,
    detours: 2,
    warmUp: ['echo', 'meet'],
    async play({ submit }) {
      await submit('echo', { id: 'a' });
      await all(submit, 'meet', [
        { id: 'b', other: 'c' },
        { id: 'c', other: 'b' },
      ]);
    },
  },
  'the owner withdraws what the threads are claiming': {
    threads: 2,
    detours: 2,
    async play({ pool, submit }) {
      const endings = all(submit, 'echo', ids('a', 'b'));
      takeBack(pool);
      await endings;
    },
  },
  'the window comes round while a thread stands still': {
    threads: 1,
    detours: 2,
    async play({ submit }) {
      const first = submit('echo', { id: 'a' });
      for (const id of 'bcd') submit('echo', { id }).cancel(false);
      await Promise.all([first, submit('echo', { id: 'e' })]);
    },
  },
  'large results wrap the ring, or go by the port': {
    threads: 1,
    detours: 2,
    play: ({ submit }) =>
      all(
        submit,
        'echo',
        [...'abcd'].map((id) => ({ id, resultBytes: 3 * MIB })),
      ),
  },
  'a thread dies at any step': {
    threads: 2,
    detours: 1,
    deaths: 1,
    play: ({ submit }) => all(submit, 'echo', ids('a', 'b')),
  },
  'inputs go by message, and a thread dies': {
    threads: 1,
    detours: 1,
    deaths: 1,
    play: ({ submit }) =>
      all(
        submit,
        'echo',
        [...'ab'].map((id) => ({ id, special: true })),
      ),
  },
  'inputs go by message, and are withdrawn': {
    threads: 1,
    detours: 2,
    async play({ pool, submit }) {
      const endings = all(
        submit,
        'echo',
        [...'ab'].map((id) => ({ id, special: true })),
      );
      takeBack(pool);
      await Promise.all([endings, submit('echo', { id: 'c' })]);
    },
  },
  'one thread holds two tasks, and dies': {
    threads: 1,
    tasksPerThread: 2,
    detours: 1,
    deaths: 1,
    warmUp: ['meet'],
    play: ({ submit }) => all(submit, 'meet', [{ id: 'a' }, { id: 'b' }, { id: 'c' }]),
  },
  'two tasks that wait for each other share one thread': {
    threads: 1,
    tasksPerThread: 2,
    detours: 2,
    warmUp: ['meet'],
    play: ({ submit }) =>
      all(submit, 'meet', [
        { id: 'a', other: 'b' },
        { id: 'b', other: 'a' },
      ]),
  },
  'a thread is killed as it claims a second task': {
    threads: 1,
    tasksPerThread: 2,
    detours: 2,
    warmUp: ['echo', 'meet'],
    async play({ submit }) {
      const stubborn = submit('meet', { id: 'a', other: 'nobody' });
      await messageOn('a began');
      stubborn.cancel();
      await submit('echo', { id: 'b' });
    },
  },
  'a thread chooses between its two windows': {
    threads: 1,
    detours: 2,
    async play({ submit }) {
      await Promise.all([submit('echo', { id: 'a' }, { threadKey: 1 }), submit('echo', { id: 'b' })]);
      await submit('echo', { id: 'c' }, { threadKey: 1 });
    },
  },
  'keyed tasks outlive their thread': {
    threads: 1,
    detours: 1,
    deaths: 1,
    play: ({ submit }) => all(submit, 'echo', ids('a', 'b'), { threadKey: 1 }),
  },
  'a task calls its owner': {
    threads: 1,
    detours: 2,
    warmUp: ['call', 'callSync'],
    async play({ submit }) {
      await submit('call', { id: 'a' });
      await submit('callSync', { id: 'b' });
    },
  },
  'a task lends its place to its subtask': {
    threads: 1,
    detours: 2,
    warmUp: ['fork'],
    play: ({ submit }) => submit('fork', { id: 'a' }),
  },
  'a thread is recycled beside inputs that go by message': {
    threads: 1,
    detours: 2,
    async play({ pool, submit }) {
      const first = submit('echo', { id: 'a', special: true });
      const recycled = pool.control.recycleThreads();
      await Promise.all([first, recycled, submit('echo', { id: 'b', special: true })]);
    },
  },
  'a thread is recycled while its task forks': {
    threads: 1,
    detours: 2,
    warmUp: ['fork'],
    play: ({ pool, submit }) => Promise.all([submit('fork', { id: 'a' }), pool.control.recycleThreads()]),
  },
  'keyed inputs are reserved for a thread with two places': {
    threads: 1,
    tasksPerThread: 2,
    detours: 2,
    warmUp: ['meet'],
    play: ({ submit }) =>
      all(
        submit,
        'meet',
        [
          { id: 'a', other: 'b', special: true },
          { id: 'b', other: 'a', special: true },
        ],
        { threadKey: 1 },
      ),
  },
  'a keyed task and a common one that wait for each other wake both threads': {
    threads: 2,
    detours: 2,
    warmUp: ['meet'],
    async play({ submit }) {
      const keyed = submit('meet', { id: 'a', other: 'b' }, { threadKey: 1 });
      await messageOn('a is running');
      await Promise.all([keyed, submit('meet', { id: 'b', other: 'a' })]);
    },
  },
  'a thread dies around a subtask': {
    threads: 1,
    detours: 1,
    deaths: 1,
    warmUp: ['fork'],
    play: ({ submit }) => submit('fork', { id: 'a' }),
  },
  'the pool shrinks as its threads claim': {
    threads: 2,
    detours: 1,
    async play({ pool, submit }) {
      const endings = all(submit, 'echo', [{ id: 'a' }, { id: 'b', special: true }]);
      pool.control.reconfigure({ corePoolSize: 1, maximumPoolSize: 1 });
      await Promise.all([endings, submit('echo', { id: 'c' })]);
    },
  },
  'a task without shared memory forks, beside another': {
    threads: 1,
    tasksPerThread: 2,
    sharesMemory: false,
    detours: 3,
    warmUp: ['fork'],
    play: ({ submit }) => all(submit, 'fork', ids('a', 'b')),
  },
  'threads retire as they finish': {
    threads: 2,
    detours: 1,
    async play({ pool, submit }) {
      const endings = all(submit, 'echo', ids('a', 'b'));
      const terminated = new Promise((resolve) => pool.shutdown.terminationListeners.add(resolve));
      pool.shutdown.shutdown();
      await Promise.all([endings, terminated]);
    },
  },
  'offers to threads without shared memory are withdrawn, and one dies': {
    threads: 2,
    sharesMemory: false,
    detours: 2,
    deaths: 1,
    async play({ pool, submit }) {
      const endings = all(submit, 'echo', ids('a', 'b'));
      takeBack(pool);
      await Promise.all([endings, submit('echo', { id: 'c' })]);
    },
  },
};
