import { getEnvironmentData } from 'node:worker_threads';

const runs = getEnvironmentData('runs');

export function counted(input) {
  Atomics.add(runs, input.id, 1);
  return input;
}
