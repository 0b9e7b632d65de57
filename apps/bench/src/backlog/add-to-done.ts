import type { Figures, Trial } from '../harness/row.js';
import { throughput } from '../measure/throughput.js';
import type { Sum } from './tasks.js';

export const ADDS_IN_FLIGHT = 64;
const TASKS_PER_LANE = 16;
/** A usual round would be four waves, too few for V8 to have compiled any contender's code. */
const DURATION_FACTOR = 8;

export interface JobQueue {
  add(input: Sum): Promise<unknown>;
  /** Tasks that are stored and not yet removed. */
  size(): Promise<number>;
  close(): Promise<void>;
}

/** Opens a queue with a consumer, which calls `ended` after each task, with its error if it failed. */
export type OpenQueue = (ended: (error?: unknown) => void) => Promise<JobQueue>;

/** Adds tasks in waves while the consumer runs them. A wave counts once the store is empty again. */
export async function addToDone(trial: Trial, open: OpenQueue): Promise<Figures> {
  let added = 0;
  let ended = 0;
  let onEnd: (error?: unknown) => void;
  const queue = await open((error) => onEnd(error));
  const addInTurn = async (): Promise<void> => {
    for (let count = 0; count < TASKS_PER_LANE; count++) {
      added++;
      await queue.add({ a: added, b: count, sum: added + count });
    }
  };
  try {
    return await throughput({ ...trial, durationMs: DURATION_FACTOR * trial.durationMs }, async (meter) => {
      while (meter.running) {
        const target = added + ADDS_IN_FLIGHT * TASKS_PER_LANE;
        const allEnded = new Promise<void>((resolve, reject) => {
          onEnd = (error) => {
            if (error !== undefined) reject(error);
            else if (++ended === target) resolve();
          };
        });
        await Promise.all([allEnded, ...Array.from({ length: ADDS_IN_FLIGHT }, addInTurn)]);
        while ((await queue.size()) > 0) await new Promise(setImmediate);
        if (ended !== added) throw new Error(`${added} tasks were added and ${ended} ran`);
        meter.add(ADDS_IN_FLIGHT * TASKS_PER_LANE);
      }
    });
  } finally {
    await queue.close();
  }
}
