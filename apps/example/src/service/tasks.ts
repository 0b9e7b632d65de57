// What the render pool's threads can run.
export { countWords, render } from '../render.js';
export { renderWithProgress } from './render-with-progress.js';

// The rest are the faults that the page provokes.

export function spinForever(): never {
  for (;;) {}
}

export function exitThread(): never {
  process.exit(70);
}

export function throwError(): never {
  throw new Error('This task always fails');
}
