import { PriorityQueue } from '@threadwright/queues';
import type { ReportError } from './guarded-queue.js';
import { OrderKeys, slotOfKey } from './keys.js';
import { Lane, type Publisher } from './lane.js';
import type { Settings } from './settings.js';
import { BLOCKED, HELD, NEW, PAUSED, PUBLISHED, type Task } from './task.js';
import { TaskList } from './task-list.js';

interface Threads {
  readonly size: number;
  isSlotTaken(slot: number): boolean;
}

const byId = (one: Task, other: Task): number => one.id - other.id;

/**
 * Every accepted task that has not ended.
 *
 * Threads claim published tasks without asking, so the pool goes by position and not by who has claimed what. A thread
 * has `tasksPerThread` places. With N places, the first N tasks that could run are active and the rest are queued,
 * published or not. That is what makes admission exact, and the same each time.
 */
export class Workload {
  /** Tasks that any thread may run. */
  readonly common: Lane;
  /** Tasks with a `threadKey`, by slot. A lane stays once it is made. */
  readonly slotLanes = new Map<number, Lane>();
  readonly paused = new TaskList();
  /** These take no room in the queue, or a consumer that submits a task of its own could wait for itself. */
  readonly held = new TaskList();
  readonly keys = new OrderKeys();
  /** While this is set, nothing is published. */
  isHalted = false;
  /** How many running tasks have paused and gone on again. */
  resumedCount = 0;
  private readonly blocked = new TaskList();
  private blockedBytes = 0;
  private keyedCount = 0;
  private readonly threads: Threads;
  private readonly settings: Settings;
  private readonly backend: Publisher;
  private readonly report: ReportError;

  constructor(threads: Threads, settings: Settings, backend: Publisher, report: ReportError) {
    this.threads = threads;
    this.settings = settings;
    this.backend = backend;
    this.report = report;
    this.common = new Lane(backend, settings.queue, report);
  }

  /** Active and queued tasks together. */
  get size(): number {
    return this.common.tasks.size + this.keyedCount + this.blocked.size + this.paused.size;
  }

  /** Those that are on a thread, or would be if there were threads enough. */
  get runnableCount(): number {
    return this.size - this.blocked.size;
  }

  get queueSize(): number {
    let count = this.blocked.size + Math.max(0, this.common.tasks.size - this.placesIn(this.common));
    if (this.keyedCount > 0)
      for (const lane of this.slotLanes.values()) count += Math.max(0, lane.tasks.size - this.placesIn(lane));
    return count;
  }

  get queuedBytes(): number {
    let bytes = this.blockedBytes;
    for (const lane of this.lanes()) if (lane.bytes > 0) bytes += lane.bytes - lane.bytesOfFirst(this.placesIn(lane));
    return bytes;
  }

  /** Whether every task is a generator that only its consumer can move. */
  hasOnlyFullStreams(): boolean {
    if (this.paused.size < this.size) return false;
    for (let task = this.paused.first; task !== undefined; task = task.next)
      if (!task.extras?.stream?.isFull || task.extras.interrupt !== undefined) return false;
    return true;
  }

  /** Whether the task would be active at once. */
  hasPlaceFor(task: Task): boolean {
    const { common } = this;
    const hasFreePlace = common.tasks.size < this.placesIn(common);
    if (task.extras === undefined) return hasFreePlace;
    const lane = this.laneFor(task);
    if (lane.tasks.size >= this.placesIn(lane) || this.keys.isTaken(task.orderKey)) return false;
    // With every place taken, a task with a `threadKey` lengthens the queue, unless its slot gets a new thread.
    return hasFreePlace || !this.threads.isSlotTaken(task.extras.slot);
  }

  /** Whether the task could run on any thread that the pool added now. */
  wouldUseNewThread({ extras }: Task): boolean {
    return (
      !this.isHalted &&
      (extras === undefined || (extras.threadKey === undefined && !this.keys.isTaken(extras.orderKey)))
    );
  }

  hasRoomInQueue(task: Task): boolean {
    const { queue, queueCapacity, maxQueuedBytes } = this.settings;
    const waitsAt = queue === undefined && task.extras !== undefined ? task.extras.waitsAtQueueSize : Infinity;
    const capacity = Math.min(queueCapacity, waitsAt);
    const room = maxQueuedBytes - task.inputBytes;
    let bytes = this.common.bytes + this.blockedBytes;
    if (this.keyedCount > 0) for (const lane of this.slotLanes.values()) bytes += lane.bytes;
    // The totals include active tasks, and are cheaper than the queue's own figures.
    if (this.size < capacity && bytes <= room) return true;
    const { queueSize } = this;
    return queueSize < capacity && (bytes <= room || queueSize === 0 || this.queuedBytes <= room);
  }

  get hasRoomInDefaultQueue(): boolean {
    return this.settings.queue === undefined && this.common.tasks.size < this.settings.queueCapacity;
  }

  /** Whether the default queue is all that holds tasks back, and has room for this one even if none were active. */
  canAppend(task: Task): boolean {
    const { common, settings } = this;
    if (this.isHalted || this.keyedCount > 0 || this.blocked.size > 0) return false;
    return this.hasRoomInDefaultQueue && common.bytes + task.inputBytes <= settings.maxQueuedBytes;
  }

  /** Adds a task in its turn or, with `goesFirst`, ahead of the queue. False if the queue declines it. */
  add(task: Task, goesFirst: boolean): boolean {
    const { extras } = task;
    if (extras?.orderKey === undefined) return this.addToLane(task, goesFirst);
    this.keys.join(task, extras.orderKey);
    if (extras.previousWithKey !== undefined) {
      this.blocked.insertBefore(task, undefined);
      task.state = BLOCKED;
      this.blockedBytes += task.inputBytes;
    } else if (!this.addToLane(task, goesFirst)) this.keys.leave(task);
    return task.state !== NEW;
  }

  /** Publishes as far as allowed. */
  feed(): void {
    if (this.isHalted) return;
    const { tasksPerThread, maximumPoolSize } = this.settings;
    const threads = this.threads.size;
    // Above the maximum, a thread that finishes must leave instead of claiming more.
    const looksAhead = threads <= maximumPoolSize;
    // A task that has gone on beside its borrower takes no place from another thread.
    this.common.feed(threads * tasksPerThread + this.resumedCount, looksAhead);
    if (this.keyedCount > 0) for (const lane of this.slotLanes.values()) lane.feed(tasksPerThread, looksAhead);
  }

  /** Returns to the queue the published tasks that count as queued. */
  takeBack(): void {
    for (const lane of this.lanes()) lane.takeBack(this.placesIn(lane));
  }

  /** Keeps every task that has not started from doing so. */
  halt(): void {
    this.isHalted = true;
    for (const lane of this.lanes()) lane.takeBackAll();
  }

  resume(): void {
    this.isHalted = false;
  }

  /** Takes out a task that has not been published, or that the backend no longer holds. It keeps its `orderKey`. */
  remove(task: Task): void {
    if (task.extras === undefined && task.state === PUBLISHED) {
      this.common.removePublished(task);
    } else this.removeAny(task);
  }

  private removeAny(task: Task): void {
    if (task.state === BLOCKED) {
      this.blocked.remove(task);
      this.blockedBytes -= task.inputBytes;
    } else if (task.state === PAUSED) this.paused.remove(task);
    else if (task.state === HELD) this.held.remove(task);
    else {
      const lane = this.laneOf(task);
      lane.remove(task);
      if (lane !== this.common) this.keyedCount--;
      if (task.extras?.hasResumed) this.resumedCount--;
    }
    task.state = NEW;
  }

  /** Call this once a task has really stopped. The next with its `orderKey` may then run. */
  releaseKey(task: Task): void {
    const next = task.extras?.holdsKey ? this.keys.leave(task) : undefined;
    if (next?.state === BLOCKED) this.requeue(next);
  }

  pause(task: Task): void {
    this.remove(task);
    this.paused.insertBefore(task, undefined);
    task.state = PAUSED;
  }

  unpause(task: Task): void {
    const lane = this.laneOf(task);
    this.paused.remove(task);
    lane.addRunning(task);
    task.needExtras().hasResumed = true;
    this.resumedCount++;
    if (lane !== this.common) this.keyedCount++;
  }

  /** Sets aside a task that is in a lane, unless it has started. */
  hold(task: Task): void {
    if (task.state <= BLOCKED || task.state > PUBLISHED || (task.state === PUBLISHED && !this.backend.withdraw(task)))
      return;
    this.remove(task);
    this.held.insertBefore(task, this.held.first);
    task.state = HELD;
  }

  /** Puts a task that is already accepted in its lane. A queue that will not have it is passed by. */
  requeue(task: Task): void {
    if (task.state !== NEW) this.remove(task);
    try {
      if (this.addToLane(task, this.hasPlaceInLane(task))) return;
    } catch (error) {
      this.report(error, { hook: 'queue.offer', taskName: task.name });
    }
    this.addToLane(task, true);
  }

  /** Call this when the thread keys stand for other slots. */
  moveKeyedTasks(): void {
    for (const task of [...this.slotLanes.keys()].flatMap((slot) => this.drainSlot(slot)).sort(byId))
      this.requeue(task);
  }

  /** Takes out the queued task that the queue would give up first or, if that has waited for longer, one with a key. */
  evict(): Task | undefined {
    let oldest = this.blocked.first;
    while (oldest?.parent !== undefined) oldest = oldest.next;
    let from: Lane | undefined;
    for (const lane of this.lanes()) {
      const task = lane.firstEvictable(this.placesIn(lane));
      if (task !== undefined && (oldest === undefined || task.id < oldest.id)) [oldest, from] = [task, lane];
    }
    if (from === undefined) {
      if (oldest !== undefined) this.remove(oldest);
      return oldest;
    }
    const task = from.evict(this.placesIn(from));
    if (task !== undefined && from !== this.common) this.keyedCount--;
    return task;
  }

  /** Takes out every task that has not started and is `wanted`, in queue order. */
  drain(wanted: (task: Task) => boolean = () => true): Task[] {
    const others = [...this.blocked.toArray(), ...this.held.toArray()].filter(wanted);
    for (const task of others) this.remove(task);
    const inLanes = this.common.drain().concat([...this.slotLanes.keys()].flatMap((slot) => this.drainSlot(slot)));
    for (const task of inLanes) if (!wanted(task)) this.requeue(task);
    const tasks = inLanes.filter(wanted).concat(others);
    return this.settings.queue === undefined || this.settings.queue.order === 'fifo' ? tasks.sort(byId) : tasks;
  }

  drainSlot(slot: number): Task[] {
    const tasks = this.slotLanes.get(slot)?.drain() ?? [];
    this.keyedCount -= tasks.length;
    return tasks;
  }

  /** The tasks that are on a thread, or that one may claim at any moment. */
  published(): Task[] {
    return this.lanes()
      .flatMap((lane) => lane.published())
      .concat(this.paused.toArray());
  }

  /** The published tasks that count as queued. */
  publishedAhead(): Task[] {
    return this.lanes().flatMap((lane) => lane.published().slice(this.placesIn(lane)));
  }

  /** The tasks that count as queued, in submission order. */
  queued(): Task[] {
    const inLanes = this.lanes().flatMap((lane) => lane.tasks.toArray().slice(this.placesIn(lane)));
    return inLanes.concat(this.blocked.toArray()).sort(byId);
  }

  /** The tasks with a `threadKey` that count as active. */
  keyedInPlaces(): Task[] {
    return [...this.slotLanes.values()].flatMap((lane) => lane.published().slice(0, this.placesIn(lane)));
  }

  private lanes(): Lane[] {
    return [this.common, ...this.slotLanes.values()];
  }

  /** How many of a lane's tasks may be active. Those with a `threadKey` have the first call on their thread. */
  private placesIn(lane: Lane): number {
    if (this.isHalted) return lane.publishedCount;
    const { tasksPerThread } = this.settings;
    if (lane !== this.common) return tasksPerThread;
    let places = this.threads.size * tasksPerThread;
    if (this.keyedCount > 0)
      for (const { tasks } of this.slotLanes.values()) places -= Math.min(tasks.size, tasksPerThread);
    return Math.max(0, places);
  }

  private hasPlaceInLane(task: Task): boolean {
    const lane = this.laneFor(task);
    return lane.tasks.size < this.placesIn(lane) && task.parent === undefined;
  }

  private addToLane(task: Task, goesFirst: boolean): boolean {
    const lane = task.extras === undefined ? this.common : this.laneFor(task);
    if (goesFirst) lane.addFirst(task);
    else if (!lane.offer(task, this.placesIn(lane))) return false;
    if (lane !== this.common) this.keyedCount++;
    return true;
  }

  /** The lane that a task is in. */
  private laneOf({ extras }: Task): Lane {
    return extras === undefined || extras.slot === 0 ? this.common : this.slotLanes.get(extras.slot)!;
  }

  /** The lane that a task is to join. */
  private laneFor({ extras }: Task): Lane {
    if (extras?.threadKey === undefined) return this.common;
    extras.slot = slotOfKey(extras.threadKey, this.settings.keyedSlots);
    let lane = this.slotLanes.get(extras.slot);
    if (lane === undefined) {
      const order = this.settings.queue?.order;
      lane = new Lane(
        this.backend,
        typeof order === 'function' ? new PriorityQueue({ compare: order }) : undefined,
        this.report,
      );
      this.slotLanes.set(extras.slot, lane);
    }
    return lane;
  }
}
