import { ensureStack } from '../../platform/stack.js';
import type { Operations } from '../../pool/operations.js';
import type { TransportParts } from '../endpoint.js';
import { ASLEEP, HIGHEST_SLOT, LOADS } from '../layout.js';
import type { ThreadTask } from '../thread-task.js';
import { ANY_THREAD, RESERVING_THREAD } from '../window.js';
import { Collector } from './collector.js';
import { Poller } from './poller.js';
import type { SharedEndpoint } from './shared-endpoint.js';
import { Waker } from './waker.js';

/** The transport for threads that share memory. They claim tasks by themselves, so it mostly has only to wake them. */
export class SharedTransport {
  readonly collector = new Collector();
  private readonly parts: TransportParts;
  private readonly waker: Waker;
  private readonly poller: Poller;

  constructor(parts: TransportParts, operations: Pick<Operations, 'change'>) {
    this.parts = parts;
    this.waker = new Waker(parts.windows.common.words);
    this.poller = new Poller(parts.windows, this.collector, this.waker, operations);
  }

  get endpoints(): readonly SharedEndpoint[] {
    return this.collector.endpoints;
  }

  get expectsMore(): boolean {
    return this.poller.expectsMore;
  }

  add(endpoint: SharedEndpoint): void {
    const { words } = this.parts.windows.common;
    const { slot } = endpoint.peer;
    this.collector.endpoints = [...this.endpoints, endpoint];
    words[HIGHEST_SLOT] = Math.max(words[HIGHEST_SLOT]!, slot);
    // A thread that is about to be idle is worth a short wait.
    words[LOADS + slot] = 1;
  }

  remove(endpoint: SharedEndpoint): void {
    this.collector.endpoints = this.endpoints.filter((other) => other !== endpoint);
    this.parts.windows.common.words[LOADS + endpoint.peer.slot] = 0;
    this.openReservations(endpoint);
    this.waker.forget(endpoint.peer.id);
    // It may have died halfway through waking the owner.
    this.poller.wake();
  }

  /** Call this when a thread's intake may have changed. */
  review(): void {
    this.waker.setThreads(this.endpoints.filter(({ peer }) => peer.intake === 'open' || peer.intake === 'recycling'));
    for (const endpoint of this.endpoints) {
      const { intake } = endpoint.peer;
      if (intake === 'closed' || intake === 'recycling' || (intake !== 'open' && this.couldStartElsewhere(endpoint)))
        this.openReservations(endpoint);
    }
  }

  /**
   * Publishes a task whose input must go by message (rule 9). A thread that claims an open one has to ask for the input,
   * and the owner may be busy by then, so a thread that is free or starting is sent it at once. A task with a `threadKey` has
   * no other thread to go to, so for it one free place is enough.
   */
  publishByMessage(task: ThreadTask): boolean {
    const { windows, inputs, tasksPerThread } = this.parts;
    const window = windows.of(task);
    const areAllBusy = windows.size >= this.endpoints.length && task.slot === 0;
    // The result that has made room is still in the heap, and may be as large as the input.
    if (areAllBusy || inputs.isPosted(task)) return window.publish(task, ANY_THREAD);
    ensureStack();
    const places = task.slot === 0 || windows.hasOpenTask(task.slot) ? 1 : tasksPerThread;
    const free = this.endpoints.filter((one) => (task.slot === 0 || one.peer.slot === task.slot) && one.isFree(places));
    const idle = free.filter(({ peer }) => peer.intake === 'open' && !windows.hasOpenTask(peer.slot));
    const listening = idle.find((endpoint) => endpoint.isListening());
    const taker = listening ?? idle[0] ?? free.find(({ peer }) => peer.intake === 'starting');
    if (taker === undefined) return window.publish(task, ANY_THREAD);
    // What is moved cannot be taken back, so it goes only where it is sure to be used. A start is long enough for a copy.
    const isStarting = taker.peer.intake === 'starting';
    const moves = inputs.movedBy(task, isStarting || this.parts.keepsInputs()) !== undefined;
    const isNext = taker === listening || (isStarting && !windows.hasOpenTask(taker.peer.slot));
    if (moves && !(isNext && (task.slot === 0 || taker.isFree()))) return window.publish(task, ANY_THREAD);
    if (task.slot !== 0) this.showSlotWindow(taker);
    if (!window.publish(task, moves ? taker.peer.id : RESERVING_THREAD)) return false;
    taker.sendTask(task, moves ? 'assign' : 'reserve');
    return true;
  }

  /** Call this after publishing, with the size of the windows. */
  dispatch(size: number): void {
    if (this.parts.windows.bySlot.size > 0) this.wakeForSlots();
    this.waker.wakeFor(size);
    if (this.poller.state === 'resting') this.poller.wake();
  }

  /** For when no task is out. The next one published gets a poll, and with it a spin. */
  rest(): void {
    if (this.poller.state === 'sleeping') this.poller.release();
  }

  release(): void {
    this.poller.release();
  }

  /** Call this now and then. A thread that was woken or sent a task may be busy with a timer of the user's. */
  unstick(): void {
    for (const endpoint of this.endpoints) if (this.couldStartElsewhere(endpoint)) this.openReservations(endpoint);
    if (this.parts.windows.common.hasOpenTask()) this.waker.rouse(Infinity);
  }

  private wakeForSlots(): void {
    const { endpoints } = this;
    for (let index = 0; index < endpoints.length; index++) {
      const endpoint = endpoints[index]!;
      if (!this.parts.windows.bySlot.get(endpoint.peer.slot)?.size) continue;
      this.showSlotWindow(endpoint);
      if (endpoint.sleepState === ASLEEP) endpoint.port.wake();
    }
  }

  private showSlotWindow(endpoint: SharedEndpoint): void {
    if (endpoint.hasSlotWindow) return;
    endpoint.peer.send({ type: 'slotWindow', window: this.parts.windows.bySlot.get(endpoint.peer.slot)!.words.buffer });
    endpoint.hasSlotWindow = true;
  }

  private couldStartElsewhere(endpoint: SharedEndpoint): boolean {
    return (
      endpoint.reservations().some(({ slot }) => slot === 0) &&
      this.endpoints.some((other) => other.peer.intake === 'open' && other.isFree())
    );
  }

  private openReservations(endpoint: SharedEndpoint): void {
    const { windows } = this.parts;
    // Latest first, so that the thread cannot claim a later task once an earlier one is taken.
    const withdrawn = endpoint
      .reservations()
      .reverse()
      .filter((task) => windows.of(task).withdraw(task));
    for (const window of new Set(withdrawn.map((task) => windows.of(task))))
      window.reopen(withdrawn.filter((task) => windows.of(task) === window));
  }
}
