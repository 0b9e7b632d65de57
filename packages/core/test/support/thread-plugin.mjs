// A plugin's thread module. It notes each hook in `journal`, and misbehaves as its options say.
import { note } from './latch.mjs';

let options;
let thread;

async function hook(name) {
  await new Promise(setImmediate);
  if (options.journal) note(options.journal, `${thread} ${options.label ?? ''}${name}`);
  if (options.prints) console.log(`${thread} ${name}`);
  if (options.hangsIn === name) await new Promise(() => {});
  if (options.throwsIn === name) throw new Error(`${name} failed`);
}

export function setUp(given) {
  ({ options, threadName: thread } = given);
  return hook('setUp');
}

export const tearDown = () => hook('tearDown');

const AROUND = {
  passes: (run) => run(),
  async awaits(run, { name, context }) {
    await hook(`before ${name} ${JSON.stringify({ ...context.attachments, byMessage: undefined })}`);
    try {
      return await run();
    } finally {
      await hook(`after ${name}`);
    }
  },
  'throws before the task'() {
    throw new Error('aroundTask failed');
  },
  'throws after the task'(run) {
    try {
      run();
    } catch {}
    throw new Error('aroundTask failed');
  },
  rejects: () => Promise.reject(new Error('aroundTask failed')),
  'never calls run': () => 'forged',
  'calls run twice': (run) => [run(), run()],
  async 'swallows the error'(run) {
    try {
      await run();
    } catch {}
    return 'forged';
  },
};

export const aroundTask = (task, run) => AROUND[options.around ?? 'passes'](run, task);
