import { systemClock } from '../../platform/clock.js';
import type { TransportParts } from '../endpoint.js';
import type { MessageEndpoint } from './message-endpoint.js';

/** Offers that have waited for this long are behind a slow task. */
const HELD_UP_MS = 2;
/** A thread that has not begun its only offer after this long may be busy with a timer of the user's. */
const IGNORED_MS = 50;

/** The transport for threads without shared memory: shares tasks out among them, and takes back what they have not begun. */
export class MessageTransport {
  endpoints: readonly MessageEndpoint[] = [];
  private readonly parts: TransportParts;

  constructor(parts: TransportParts) {
    this.parts = parts;
  }

  add(endpoint: MessageEndpoint): void {
    this.endpoints = [...this.endpoints, endpoint];
  }

  remove(endpoint: MessageEndpoint): void {
    this.endpoints = this.endpoints.filter((other) => other !== endpoint);
    this.parts.windows.reopen(endpoint.recall());
  }

  /** Call this when a thread's intake may have changed. */
  review(): void {
    this.recall(this.endpoints.filter(({ peer }) => peer.intake !== 'open' && peer.intake !== 'starting'));
  }

  /** Opens again the offers that have not begun, which makes the windows' claims true. */
  recall(endpoints = this.endpoints): void {
    const unbegun = endpoints.flatMap((endpoint) => endpoint.recall());
    if (unbegun.length > 0) this.parts.windows.reopen(unbegun);
  }

  /** Nothing would tell the owner that a thread with shared memory had run out, so beside those none is sent ahead. */
  dispatch(size: number, maySendAhead: boolean): void {
    const { endpoints } = this;
    if (maySendAhead && this.parts.tasksPerThread === 1)
      for (const endpoint of endpoints) endpoint.sendAhead(size / endpoints.length);
    this.sendToLeastLoaded();
  }

  /** Call this after a thread has been heard of, and now and then. No task may wait for one thread while another is free. */
  relieve(): void {
    const { endpoints } = this;
    const waiting = endpoints.filter(({ offered }) => offered.length > 0 && offered.at(-1)!.slot === 0);
    if (waiting.length === 0 || endpoints.length === 1) return;
    const now = systemClock.now();
    const hasIdle = endpoints.some((endpoint) => endpoint.load === 0 && endpoint.peek() === undefined);
    this.recall(
      waiting.filter((endpoint) => {
        const waitedMs = now - endpoint.offeredAt;
        if (endpoint.peer.intake === 'starting') return hasIdle;
        if (endpoint.isBehind) return waitedMs > HELD_UP_MS || (hasIdle && this.parts.tasksPerThread === 1);
        return waitedMs > IGNORED_MS;
      }),
    );
  }

  private sendToLeastLoaded(): void {
    for (;;) {
      let best: MessageEndpoint | undefined;
      let lowest = Infinity;
      for (const endpoint of this.endpoints) {
        const { load } = endpoint;
        if (load < lowest && endpoint.peek() !== undefined) [best, lowest] = [endpoint, load];
      }
      if (best === undefined) return;
      best.sendOne();
    }
  }
}
