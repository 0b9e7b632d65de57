import type { Control, PoolDetail } from '../src/messages.js';
import { byId, patch } from './dom.js';
import { Outcome } from './requests.js';
import { call } from './server.js';
import { changedSizes, describeSizes, fillSizes, inFormWords } from './sizes.js';

const form = byId<HTMLFormElement>('resize');
const change = new Outcome(byId('control-outcome'));
const dump = new Outcome(byId('dump'));
const advice = new Outcome(byId('advice'));

/** Set before any of the buttons is shown. */
let pool: PoolDetail;

function post<Result>(name: string, parameters: string[][] = []): Promise<Result> {
  return call('POST', name, [['pool', pool.label], ...parameters]);
}

form.onsubmit = (event) => {
  event.preventDefault();
  void change.of('Resizing…', async () => {
    const sizes = changedSizes();
    const parameters = Object.entries(sizes).map(([name, size]) => [name, String(size)]);
    if (parameters.length === 0) return 'The pool has these sizes already';
    await post('resize', parameters).catch((error: Error) => {
      throw new Error(inFormWords(error.message));
    });
    return `Resized: ${describeSizes({ ...pool.sizes, ...sizes })}`;
  });
};

byId('pause').onclick = () => {
  const isPaused = pool.state === 'paused';
  void change.of(isPaused ? 'Resuming…' : 'Pausing…', async () => {
    await post(isPaused ? 'resume' : 'pause');
    return isPaused ? 'Resumed' : 'Paused: no task starts until you resume';
  });
};

byId('recycle').onclick = () =>
  change.of('Recycling…', async () => {
    await post('recycle');
    return 'Each thread is replaced once its tasks have ended';
  });

byId('take-dump').onclick = () => dump.of('Capturing…', () => post('dump'));
byId('advise').onclick = () => advice.of('Measuring for two seconds…', () => post('advise'));

export function showControls(shown: PoolDetail, controls: readonly Control[]): void {
  pool = shown;
  for (const control of document.querySelectorAll<HTMLElement>('[data-control]')) {
    const name = control.dataset.control as Control;
    control.hidden = !controls.includes(name) || (name === 'recycle' && !pool.hasThreads);
  }
  patch(byId('pool-name'), pool.label);
  patch(byId('sizes'), form.hidden ? describeSizes(pool.sizes) : '');
  patch(byId('pause'), pool.state === 'paused' ? 'Resume' : 'Pause');
  fillSizes(pool.sizes);
}

export function clearControls(): void {
  for (const outcome of [change, dump, advice]) outcome.clear();
  form.reset();
}
