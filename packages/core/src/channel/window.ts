import {
  COUNTER_MASK,
  claimBy,
  distance,
  HAS_DEADLINES,
  SLOT_COUNT,
  SLOT_HEADER,
  SLOT_INPUT_OFFSET,
  SLOT_START_BY,
  SLOT_STATE,
  SLOT_TIMEOUT,
  slotAt,
  TAIL,
  WITHDRAWN,
} from './layout.js';

const INDEX_MASK = SLOT_COUNT - 1;

/** What the window needs of a task. It sets `position`. */
export interface Entry {
  position: number;
  readonly header: number;
  readonly offset: number;
  readonly extras: { readonly timeoutMs: number; readonly startBy: number } | undefined;
}

/** The owner's end of the window: publishes tasks, takes them back, and knows who has claimed which. */
export class Window<Task extends Entry> {
  readonly words: Int32Array<SharedArrayBuffer>;
  /** Tasks that are published, and neither withdrawn nor removed. */
  size = 0;
  tail: number;
  private readonly doubles: Float64Array;
  private readonly tasks = new Array<Task | undefined>(SLOT_COUNT).fill(undefined);
  /** Claimed tasks whose slots were needed again (rule 4), by thread, oldest first. */
  private readonly displaced = new Map<number, Task[]>();

  /** Positions go on from the buffer's `TAIL`. */
  constructor(buffer: SharedArrayBuffer) {
    this.words = new Int32Array(buffer);
    this.doubles = new Float64Array(buffer);
    this.tail = this.words[TAIL]!;
  }

  /** With `thread`, the task is claimed for that thread from the start (rule 9). */
  publish(task: Task, thread?: number): void {
    while (this.tasks[this.tail & INDEX_MASK] !== undefined) this.vacateTail();
    const { words, tail } = this;
    const slot = slotAt(tail);
    words[slot + SLOT_HEADER] = task.header;
    words[slot + SLOT_INPUT_OFFSET] = task.offset;
    if ((task.header & HAS_DEADLINES) !== 0) {
      this.doubles[(slot >> 1) + SLOT_TIMEOUT] = task.extras!.timeoutMs;
      this.doubles[(slot >> 1) + SLOT_START_BY] = task.extras!.startBy;
    }
    words[slot + SLOT_STATE] = thread === undefined ? tail : claimBy(thread);
    task.position = tail;
    this.tasks[tail & INDEX_MASK] = task;
    this.size++;
    this.tail = (tail + 1) & COUNTER_MASK;
    // Rule 1: this store makes all of the above visible.
    Atomics.store(words, TAIL, this.tail);
  }

  /** False if a thread has claimed the task (rule 2). */
  withdraw(task: Task): boolean {
    const { position } = task;
    if (this.tasks[position & INDEX_MASK] !== task) return false;
    if (Atomics.compareExchange(this.words, slotAt(position) + SLOT_STATE, position, WITHDRAWN) !== position)
      return false;
    this.tasks[position & INDEX_MASK] = undefined;
    this.size--;
    return true;
  }

  /** The task in a slot that is open, or has only just been claimed. */
  at(position: number): Task {
    return this.tasks[position & INDEX_MASK]!;
  }

  /** The task that a thread's next record is about. */
  find(thread: number, position: number): Task {
    // A thread reports in the order in which it claims, and a displaced task is older than any in a slot.
    if (this.displaced.size > 0) return this.displaced.get(thread)?.[0] ?? this.at(position);
    return this.at(position);
  }

  /** Stops tracking a claimed task. */
  remove(task: Task): void {
    this.size--;
    if (this.tasks[task.position & INDEX_MASK] === task) {
      this.tasks[task.position & INDEX_MASK] = undefined;
      return;
    }
    const thread = this.claimantOf(task)!;
    const tasks = this.displaced.get(thread)!;
    tasks.splice(tasks.indexOf(task), 1);
    if (tasks.length === 0) this.displaced.delete(thread);
  }

  /** Opens claimed tasks again, ahead of the others. Their threads must never be able to begin them. */
  reopen(tasks: Task[]): void {
    for (const task of tasks) this.remove(task);
    this.republish([...tasks.sort((one, other) => distance(other.position, one.position)), ...this.withdrawAll()]);
  }

  claimantOf(task: Task): number | undefined {
    if (this.tasks[task.position & INDEX_MASK] === task) {
      const state = Atomics.load(this.words, slotAt(task.position) + SLOT_STATE);
      return state < WITHDRAWN ? claimBy(state) : undefined;
    }
    for (const [thread, tasks] of this.displaced) if (tasks.includes(task)) return thread;
    return undefined;
  }

  /** Tasks are claimed in order, so the latest one tells. */
  hasOpenTask(): boolean {
    for (let back = 1; back <= SLOT_COUNT && this.size > 0; back++) {
      const task = this.tasks[(this.tail - back) & INDEX_MASK];
      if (task !== undefined) return this.claimantOf(task) === undefined;
    }
    return false;
  }

  /** The latest task that the thread has claimed, of those not removed. */
  claimedBy(thread: number): Task | undefined {
    const claim = claimBy(thread);
    for (let back = 1, unseen = this.size; back <= SLOT_COUNT && unseen > 0; back++) {
      const task = this.tasks[(this.tail - back) & INDEX_MASK];
      if (task === undefined) continue;
      if (Atomics.load(this.words, slotAt(task.position) + SLOT_STATE) === claim) return task;
      unseen--;
    }
    return this.displaced.get(thread)?.at(-1);
  }

  private vacateTail(): void {
    const task = this.tasks[this.tail & INDEX_MASK]!;
    const thread = this.claimantOf(task);
    if (thread === undefined) {
      // Still open after a whole lap, so the lap is mostly withdrawn slots. Closing those gaps keeps the order.
      this.republish(this.withdrawAll());
      return;
    }
    this.tasks[this.tail & INDEX_MASK] = undefined;
    const tasks = this.displaced.get(thread);
    if (tasks === undefined) this.displaced.set(thread, [task]);
    else tasks.push(task);
  }

  private withdrawAll(): Task[] {
    const open: Task[] = [];
    for (let back = 1; back <= SLOT_COUNT; back++) {
      const task = this.tasks[(this.tail - back) & INDEX_MASK];
      if (task !== undefined && this.withdraw(task)) open.push(task);
    }
    return open.reverse();
  }

  private republish(tasks: Task[]): void {
    for (const task of tasks) this.publish(task);
  }
}
