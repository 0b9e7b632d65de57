import type { Behaviour, Fatal, Job } from './job.js';
import type { Random } from './random.js';

/** One task, and what will be done to it. */
export interface Plan {
  readonly job: Job;
  /** Kept apart, since a transfer empties the payload. */
  readonly payloadLength: number | undefined;
  readonly transfers: boolean;
  readonly timeoutMs: number | undefined;
  readonly queueTimeoutMs: number | undefined;
  readonly cancelBy: 'cancel' | 'cancel-gently' | 'signal' | undefined;
  readonly orderKey: number | undefined;
  readonly threadKey: number | undefined;
}

const TALKING: readonly Behaviour[] = ['call', 'call-sync', 'progress', 'fork'];
const KEY_COUNT = 16;

function chooseBehaviour(random: Random): Behaviour {
  const roll = random(10_000);
  if (roll < 2) return 'listen';
  if (roll < 50) return 'throw';
  if (roll < 250) return 'resolve';
  return roll < 450 ? TALKING[roll % TALKING.length]! : 'return';
}

/** From 4 bytes to 512 KiB, so that values travel both through shared memory and by message. */
function choosePayloadLength(random: Random): number | undefined {
  return random(200) === 0 ? 1 + random(2 ** random(18)) : undefined;
}

export function planTask(id: number, random: Random, fatal: Fatal | undefined): Plan {
  const behaviour = fatal ?? chooseBehaviour(random);
  const payloadLength = choosePayloadLength(random);
  const payload = payloadLength === undefined ? undefined : new Uint32Array(payloadLength).fill(id);
  const endless = behaviour === 'listen' || behaviour === 'hang';
  return {
    job: { id, behaviour, payload },
    payloadLength,
    transfers: payload !== undefined && random(2) === 0,
    timeoutMs: endless || random(50) === 0 ? 1 + random(3) : undefined,
    queueTimeoutMs: random(100) === 0 ? random(20) : undefined,
    cancelBy: (['cancel', 'cancel-gently', 'signal'] as const)[random(300)],
    orderKey: random(50) === 0 ? random(KEY_COUNT) : undefined,
    threadKey: random(50) === 0 ? random(KEY_COUNT) : undefined,
  };
}
