import { performance } from 'node:perf_hooks';

/** A child that takes longer than this to answer is held by a task, and is killed. */
const ANSWER_MS = 500;
/** How long a child that has answered may take over its `exit` listeners and its coverage. */
const EXIT_MS = 10_000;
const POLL_MS = 1;

/** A child, as an owner that is exiting sees it. No method may need the event loop. */
export interface ExitingChild {
  askToExit(): void;
  /** Also passes on what the child has printed. */
  pollExit(): 'silent' | 'exiting' | 'gone';
  terminate(): void;
}

const children = new Set<ExitingChild>();

/** Blocks, since whoever waits for the owner, such as a coverage tool, expects its children's files to be written. */
function endChildren(): void {
  const neverNotified = new Int32Array(new SharedArrayBuffer(4));
  const askedAt = performance.now();
  for (const child of children) child.askToExit();
  while (children.size > 0) {
    const waitedMs = performance.now() - askedAt;
    for (const child of children) {
      const state = child.pollExit();
      if (state !== 'gone' && waitedMs < (state === 'silent' ? ANSWER_MS : EXIT_MS)) continue;
      // If the child has gone, this ends what its tasks spawned.
      child.terminate();
      children.delete(child);
    }
    Atomics.wait(neverNotified, 0, 0, POLL_MS);
  }
}

/** Lets the child exit normally when the owner does. Returns a function to call once the child is gone. */
export function endWithOwner(child: ExitingChild): () => void {
  if (children.add(child).size === 1) process.on('exit', endChildren);
  return () => {
    if (children.delete(child) && children.size === 0) process.off('exit', endChildren);
  };
}
