// A span's clock is an origin: what the wall clock read, in milliseconds, when `performance.now()` was 0.
import { performance } from 'node:perf_hooks';
import type { HrTime, Span } from '@opentelemetry/api';

/** The SDK's spans show their start to their exporters. The API has no call for it. */
type SdkSpan = Span & { startTime?: HrTime };

/** `Date.now()` drops up to a millisecond, and `timeOrigin` is itself a fraction of one out. */
const TOLERANCE_MS = 2;
/** More than a double loses when it holds today's date. */
const ROUNDING_MS = 0.001;

let sharedOrigin = performance.timeOrigin;
const childOrigins = new WeakMap<Span, number>();

/** One origin for all spans with no local parent. It moves only once the wall clock is set, or the machine has slept. */
function rootOrigin(wall: number, now: number): number {
  const ahead = sharedOrigin + now - wall;
  // A pause between the two readings looks like a clock that has been set back, so that takes a later reading to prove.
  if (ahead < -TOLERANCE_MS || (ahead > TOLERANCE_MS && sharedOrigin + now - Date.now() > TOLERANCE_MS))
    sharedOrigin = Date.now() - performance.now();
  return sharedOrigin;
}

/**
 * The origin for a child of `parent`. `wall` and then `now` have just been read from the two clocks.
 *
 * The SDK gives each span an origin of its own, from `Date.now()`, which is up to a millisecond early, and does not say
 * by how much. So children take the earliest origin that their parent can have, and cannot end after it. That is never
 * so early that they would start before it.
 */
export function originUnder(parent: SdkSpan | undefined, wall: number, now: number): number {
  if (!Array.isArray(parent?.startTime)) return rootOrigin(wall, now);
  let origin = childOrigins.get(parent);
  if (origin === undefined) {
    const [seconds, nanoseconds] = parent.startTime;
    origin = Math.max(wall - 1, seconds * 1000 + nanoseconds / 1e6 + ROUNDING_MS) - now;
    childOrigins.set(parent, origin);
  }
  return origin;
}

/** Records the origin of one of our own spans, so that its children get exactly that. */
export function shareOrigin(span: Span, origin: number): void {
  childOrigins.set(span, origin);
}

export function toHrTime(origin: number, time: number): HrTime {
  // Whole seconds are kept apart, since a double holds today's date to a quarter of a microsecond only.
  const seconds = Math.floor(origin / 1000);
  const nanoseconds = Math.floor((origin - seconds * 1000 + time) * 1e6);
  return [seconds + Math.floor(nanoseconds / 1e9), nanoseconds % 1e9];
}

/** A span of any tracer but the SDK's keeps the start that it was opened with. */
export function moveStart(span: SdkSpan, startTime: HrTime): void {
  if (Array.isArray(span.startTime)) span.startTime = startTime;
}
