import { PriorityQueue, type WorkQueue } from '@threadwright/queues';
import type { TaskInfo } from '../api/task.js';
import type { Backend } from './backend.js';
import { GuardedQueue, type ReportError } from './guarded-queue.js';
import { NEW, PUBLISHED, QUEUED, READY, type Task } from './task.js';
import { TaskList } from './task-list.js';

export type Publisher = Pick<Backend, 'publish' | 'withdraw' | 'lookahead' | 'lookaheadBytes'>;

/**
 * The tasks that may run on one set of threads: on any, or on the one in a slot. The published ones come first, in the
 * order in which they will be claimed, and then the rest. Subtasks go before other tasks, and the deepest first.
 *
 * A submission may overflow the stack at any call. So on its path (`offer`, `add`, `takeBack`, `feed`), each call leaves a
 * state from which a later `feed` can go on.
 */
export class Lane {
  readonly tasks = new TaskList();
  publishedCount = 0;
  bytes = 0;
  private publishedBytes = 0;
  private firstUnpublished: Task | undefined = undefined;
  private readonly backend: Publisher;
  /** With none, the list's own order holds. */
  private readonly queue: GuardedQueue | undefined;
  private subtasks: PriorityQueue<TaskInfo> | undefined = undefined;
  private readonly maxLookahead: number;
  /** Shrinks when tasks are taken back and grows as they finish, which keeps taking back at O(1) a task. */
  private lookahead: number;

  constructor(backend: Publisher, queue: WorkQueue<TaskInfo> | undefined, report: ReportError) {
    this.backend = backend;
    this.queue = queue && new GuardedQueue(queue, report);
    this.maxLookahead = this.queue === undefined || this.queue.allowsLookahead ? backend.lookahead : 0;
    this.lookahead = this.maxLookahead;
  }

  /** Adds a task in its turn, where the first `places` are not to be overtaken. False if the queue declines it. */
  offer(task: Task, places: number): boolean {
    const { queue } = this;
    const isSubtask = task.depth > 0;
    if (isSubtask) {
      this.takeBack(0, task);
      this.subtasks ??= new PriorityQueue({ compare: (one, other) => (other as Task).depth - (one as Task).depth });
      this.subtasks.offer(task);
    } else if (queue !== undefined) {
      if (queue.compare !== undefined) this.takeBack(places, task);
      if (!queue.offer(task)) return false;
    }
    this.addLast(task, isSubtask || queue !== undefined ? QUEUED : READY);
    return true;
  }

  addLast(task: Task, state = READY): void {
    this.tasks.insertBefore(task, undefined);
    task.state = state;
    this.bytes += task.inputBytes;
    this.firstUnpublished ??= task;
  }

  /** Adds a task ahead of all that are unpublished, without asking the queue. */
  addFirst(task: Task): void {
    this.tasks.insertBefore(task, this.firstUnpublished);
    task.state = READY;
    this.bytes += task.inputBytes;
    this.firstUnpublished = task;
  }

  /** Adds a task that is already running. */
  addRunning(task: Task): void {
    this.tasks.insertBefore(task, this.tasks.first);
    task.state = PUBLISHED;
    this.bytes += task.inputBytes;
    this.publishedBytes += task.inputBytes;
    this.publishedCount++;
  }

  /** Publishes a task for each of `places` and, with `looksAhead`, some beyond those. */
  feed(places: number, looksAhead: boolean): void {
    const { backend } = this;
    while (this.firstUnpublished !== undefined) {
      const ahead = this.publishedCount - places;
      if (ahead >= 0 && (!looksAhead || ahead >= this.lookahead || this.publishedBytes >= backend.lookaheadBytes))
        return;
      const task = this.queue === undefined && this.subtasks === undefined ? this.firstUnpublished : this.bringNextUp();
      if (!backend.publish(task)) return;
      task.state = PUBLISHED;
      this.firstUnpublished = task.next;
      this.publishedCount++;
      this.publishedBytes += task.inputBytes;
    }
  }

  /** Takes back published tasks beyond the first `places`, latest first: all of them, or those that `rival` outranks. */
  takeBack(places: number, rival?: Task): void {
    let taken = 0;
    for (; this.publishedCount > places; taken++) {
      const task = (this.firstUnpublished === undefined ? this.tasks.last : this.firstUnpublished.previous)!;
      if ((rival !== undefined && !this.outranks(rival, task)) || !this.backend.withdraw(task)) break;
      task.state = READY;
      this.firstUnpublished = task;
      this.publishedCount--;
      this.publishedBytes -= task.inputBytes;
      this.putBack(task);
    }
    if (taken > 0) this.lookahead = Math.min(this.lookahead, Math.max(0, this.publishedCount - places + (taken >> 1)));
  }

  /** Takes back every task that has not started, wherever it stands among the published. */
  takeBackAll(): void {
    // Latest first, so that no thread can claim a later task once an earlier one is taken.
    for (const task of this.published().reverse()) {
      if (!this.backend.withdraw(task)) continue;
      this.remove(task);
      this.addFirst(task);
      this.putBack(task);
    }
  }

  /** Takes out a task that is unpublished, or that the backend no longer holds. */
  remove(task: Task): void {
    if (task.state === PUBLISHED) this.removePublished(task);
    else {
      if (task.state === QUEUED) (task.depth > 0 ? this.subtasks : this.queue)!.remove(task);
      if (task === this.firstUnpublished) this.firstUnpublished = task.next;
      this.unlink(task);
    }
  }

  removePublished(task: Task): void {
    this.publishedCount--;
    this.publishedBytes -= task.inputBytes;
    if (this.lookahead < this.maxLookahead) this.lookahead++;
    this.unlink(task);
  }

  private unlink(task: Task): void {
    this.tasks.remove(task);
    this.bytes -= task.inputBytes;
    task.state = NEW;
  }

  /** Takes out every task that has not started, in the order in which they would have. */
  drain(): Task[] {
    this.takeBackAll();
    const tasks: Task[] = [];
    while (this.firstUnpublished !== undefined) {
      const task = this.bringNextUp();
      this.remove(task);
      tasks.push(task);
    }
    return tasks;
  }

  /** The oldest task beyond the first `places` that may be discarded. */
  firstEvictable(places: number): Task | undefined {
    let task = this.tasks.first;
    for (let index = 0; task !== undefined && (index < places || task.depth > 0); index++) task = task.next;
    return task;
  }

  /** Takes out the queued task that the queue would give up first. It is never a subtask. */
  evict(places: number): Task | undefined {
    const { queue } = this;
    if (!queue?.canEvict || this.firstUnpublished === undefined) this.takeBack(places);
    let task = this.firstEvictable(this.publishedCount);
    if (task === undefined) return undefined;
    if (task.state === QUEUED) task = queue!.take(queue!.canEvict ? 'evict' : 'poll', task);
    this.remove(task);
    return task;
  }

  published(): Task[] {
    const tasks: Task[] = [];
    for (let task = this.tasks.first; task !== this.firstUnpublished; task = task!.next) tasks.push(task!);
    return tasks;
  }

  /** The inputs of the first `count` tasks. */
  bytesOfFirst(count: number): number {
    let bytes = 0;
    for (let task = this.tasks.first, left = count; left > 0 && task !== undefined; left--, task = task.next)
      bytes += task.inputBytes;
    return bytes;
  }

  /** Finds the task that runs next, and makes it the first of the unpublished. */
  private bringNextUp(): Task {
    const first = this.firstUnpublished!;
    let task = first;
    if (this.subtasks !== undefined && this.subtasks.size > 0) {
      task = this.subtasks.poll() as Task;
      task.state = READY;
    } else if (first.state === QUEUED) task = this.queue!.take('poll', first);
    if (task !== first) this.tasks.moveUp(task, first);
    this.firstUnpublished = task;
    return task;
  }

  private putBack(task: Task): void {
    if (task.depth === 0) this.queue?.putBack(task);
    else if (this.subtasks !== undefined) {
      this.subtasks.putBack(task);
      task.state = QUEUED;
    }
  }

  private outranks(rival: Task, task: Task): boolean {
    const depth = task.depth;
    return depth > 0 || rival.depth > 0 ? rival.depth > depth : this.queue!.compare!(rival, task) < 0;
  }
}
