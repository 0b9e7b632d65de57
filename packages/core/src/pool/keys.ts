import type { TaskKey } from '../api/task.js';
import type { Task } from './task.js';

/** The tasks that share each `orderKey`, in the order admitted. A key with no task takes no memory. */
export class OrderKeys {
  /** V8 keeps a Map's outgrown tables until a full collection, and with them any task that was stored in one directly. */
  private readonly latest = new Map<TaskKey, { task: Task | undefined }>();

  isTaken(key: TaskKey | undefined): boolean {
    return key !== undefined && this.latest.has(key);
  }

  /** Puts the task last among those with its key. */
  join(task: Task, key: TaskKey): void {
    const latest = this.latest.get(key);
    const previous = latest?.task;
    if (latest === undefined) this.latest.set(key, { task });
    else latest.task = task;
    task.extras!.holdsKey = true;
    task.extras!.previousWithKey = previous;
    if (previous !== undefined) previous.extras!.nextWithKey = task;
  }

  /** Returns the task whose turn it now is, if this one was the first. */
  leave(task: Task): Task | undefined {
    const extras = task.extras!;
    const { previousWithKey: previous, nextWithKey: next } = extras;
    extras.holdsKey = false;
    extras.previousWithKey = extras.nextWithKey = undefined;
    if (previous !== undefined) previous.extras!.nextWithKey = next;
    if (next !== undefined) next.extras!.previousWithKey = previous;
    else {
      this.latest.get(extras.orderKey!)!.task = previous;
      if (previous === undefined) this.latest.delete(extras.orderKey!);
    }
    return previous === undefined ? next : undefined;
  }
}

function mix(value: number): number {
  const spread = Math.imul(value ^ (value >>> 16), 0x45d9f3b);
  return Math.imul(spread ^ (spread >>> 16), 0x45d9f3b);
}

function hashOf(key: TaskKey): number {
  if (typeof key === 'number' && key === (key | 0)) return key;
  const text = String(key);
  let hash = text.length;
  for (let index = 0; index < text.length; index++) hash = Math.imul(hash ^ text.charCodeAt(index), 0x01000193);
  return hash;
}

/**
 * The slot, from 1 to `slots`, of a `threadKey`. This is Lamping and Veach's jump consistent hash: keys spread evenly,
 * and one more slot takes its share of them while every other key stays where it was.
 */
export function slotOfKey(key: TaskKey, slots: number): number {
  let seed = mix(hashOf(key));
  for (let slot = 1; ; ) {
    seed = mix((seed + 0x9e3779b9) | 0);
    const next = Math.floor((slot * 2 ** 32) / ((seed >>> 0) + 1)) + 1;
    if (next > slots) return slot;
    slot = next;
  }
}
