// Each task computes for `ms`, and then ends its thread in its own way.

export function finish(ms) {
  for (const end = performance.now() + ms; performance.now() < end; );
}

export function exit(ms) {
  finish(ms);
  process.exit(1);
}

export function throwUncaught(ms) {
  return new Promise(() =>
    setTimeout(() => {
      throw new Error('uncaught');
    }, ms),
  );
}

export function spin() {
  for (;;);
}

export function exhaustHeap() {
  for (const kept = []; ; ) kept.push(new Array(50_000).fill(0));
}
