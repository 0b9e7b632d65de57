import { expect, onTestFinished } from 'vitest';
import { until } from './harness.mjs';

/*
 * The fixtures of format 1 were written by commit 8a9b4a4, whose process was killed with these tasks in its store: a dead
 * letter, one that waited for its retry, one that was running, one that was leased behind it, and one that was waiting.
 */

const inputOf = (label) => ({
  label,
  when: new Date(86_400_000),
  totals: new Map([['ü', 2n ** 70n]]),
  bytes: Uint8Array.of(0, 255),
});

/** Call with a scene whose store holds one of those fixtures. */
export async function expectStoredTasksOfFormat1(scene) {
  const runs = [];
  const channel = new BroadcastChannel('announce');
  onTestFinished(() => channel.close());
  channel.onmessage = ({ data }) => runs.push(data);

  expect(await scene.backlog.size()).toBe(4);
  const letters = await scene.backlog.deadLetters();
  expect(letters).toEqual([
    { id: expect.any(String), name: 'announce', input: inputOf('dead'), attempts: 1, error: expect.any(RangeError) },
  ]);
  expect(letters[0].error).toMatchObject({ message: 'it failed', code: 'E_TEST', cause: 'why' });
  await scene.backlog.retryDeadLetter(letters[0].id);

  const options = [];
  const onSubmit = ({ priority, timeoutMs }) => options.push({ priority, timeoutMs });
  scene.startPool({ plugins: [scene.backlog, { onSubmit }] });
  await scene.drained();
  await until(() => runs.length >= 5);
  const attempts = { dead: 1, delayed: 2, leased: 1, running: 2, waiting: 1 };
  expect(runs.sort((a, b) => a.input.label.localeCompare(b.input.label))).toMatchObject(
    Object.entries(attempts).map(([label, attempt]) => ({ input: inputOf(label), attempt })),
  );
  expect(runs[0].id).toBe(letters[0].id);
  expect(options).toEqual(Array(5).fill({ priority: 3, timeoutMs: 600_000 }));
  expect(scene.errors).toEqual([]);
}
