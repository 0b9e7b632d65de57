import type { Child } from './dom.js';

const TIMEOUT_MS = 15_000;
/** An answer that takes longer than this leaves what is on the page out of date. */
const STALE_MS = 2500;

export class NoAnswer extends Error {
  override message = 'The server is not answering';
}

/** Like `fetch`, with failures in words for the viewer. */
export async function request(url: URL | string, init: RequestInit = {}): Promise<Response> {
  try {
    return await fetch(url, init);
  } catch {
    throw init.signal?.aborted ? new NoAnswer() : new Error('The server cannot be reached');
  }
}

/** Throws the server's own message if it refuses. */
export async function requestJson<Result>(method: string, url: URL | string): Promise<Result> {
  const response = await request(url, { method, signal: AbortSignal.timeout(TIMEOUT_MS) });
  // A proxy's error page, or a form to log in, is not JSON.
  const body = await response.json().catch(() => undefined);
  if (response.ok && body !== undefined) return body;
  throw new Error(body?.error ?? `The server answered ${response.status} with no data`);
}

/**
 * Runs `refresh` over and over. A stream would be no fresher, and each open page would hold one of the six connections
 * that a browser allows a server. `onTrouble` is told of a failure, and of an answer that is late.
 */
export async function poll(
  everyMs: number,
  refresh: () => Promise<void>,
  onTrouble: (error: Error) => void,
): Promise<never> {
  for (;;) {
    const late = setTimeout(() => onTrouble(new NoAnswer()), STALE_MS);
    await refresh().catch(onTrouble);
    clearTimeout(late);
    await new Promise((resolve) => setTimeout(resolve, everyMs));
  }
}

/** The place by a button that shows what came of pressing it. */
export class Outcome {
  readonly #output: HTMLElement;
  #turn = 0;

  constructor(output: HTMLElement) {
    this.#output = output;
  }

  /** Shows `pending`, and then what `act` gives or throws, unless a later press has taken the place. */
  async of(pending: string, act: (isLatest: () => boolean) => Promise<Child | Child[]>): Promise<void> {
    const turn = ++this.#turn;
    const isLatest = (): boolean => turn === this.#turn;
    this.#show('pending', pending);
    try {
      const result = await act(isLatest);
      if (isLatest()) this.#show('done', ...[result].flat());
    } catch (error) {
      if (isLatest()) this.#show('failed', (error as Error).message);
    }
  }

  clear(): void {
    this.#turn++;
    this.#show('');
  }

  #show(state: string, ...children: Child[]): void {
    this.#output.className = state;
    this.#output.replaceChildren(...children);
  }
}
