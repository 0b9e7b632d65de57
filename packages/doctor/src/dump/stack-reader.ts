import type { Debugger } from 'node:inspector';
import type { Frame } from './frames.js';

export type Reading = { readonly frames: readonly Frame[] } | { readonly failure: string };

interface Message {
  readonly id?: number;
  readonly error?: { readonly message: string };
  readonly method?: string;
  readonly params?: unknown;
}

const MAX_FRAMES = 64;
const PING = 'Runtime.getIsolateId';
/** Enabling costs the thread a pass over its scripts. The ping keeps dumps that time out from piling such work up. */
const OPENING = [PING, 'Debugger.enable', 'Debugger.pause'];
/**
 * A thread that runs JavaScript pauses as soon as it has read its messages, and an idle one says nothing. So one that
 * answers this many further messages, this far apart, without having paused, is idle.
 */
const PINGS = 4;
const PING_GAP_MS = 5;

/**
 * Reads one thread's stack: pauses it, and lets it go as soon as the frames are in.
 *
 * `Runtime.evaluate` would need no pause, but it swallows a `terminate()` that comes while it runs, and a thread in an
 * endless loop then never dies. So no message here runs JavaScript in the thread.
 */
export class StackReader {
  private readonly send: (message: string) => void;
  private done: ((reading: Reading) => void) | undefined;
  private readonly scripts = new Map<string, Debugger.ScriptParsedEventDataType>();
  private lastId = 0;
  private timer: NodeJS.Timeout | undefined = undefined;

  constructor(send: (message: string) => void, done: (reading: Reading) => void) {
    this.send = send;
    this.done = done;
    this.advance();
  }

  receive({ id, error, method, params }: Message): void {
    if (this.done === undefined) return;
    if (method === 'Debugger.scriptParsed') {
      const script = params as Debugger.ScriptParsedEventDataType;
      this.scripts.set(script.scriptId, script);
    } else if (method === 'Debugger.paused') this.paused(params as Debugger.PausedEventDataType);
    else if (error !== undefined) this.finish({ failure: `the inspector failed: ${error.message}` });
    else if (id !== undefined) this.advance();
  }

  /** Does nothing the second time. */
  finish(reading: Reading): void {
    const { done } = this;
    if (done === undefined) return;
    this.done = undefined;
    clearTimeout(this.timer);
    // This resumes the thread, which must not wait for the others to answer.
    this.post('Debugger.disable');
    done(reading);
  }

  /** Call this once the last message has been answered. */
  private advance(): void {
    const step = this.lastId;
    if (step < OPENING.length) this.post(OPENING[step]!);
    else if (step < OPENING.length + PINGS) this.timer = setTimeout(() => this.post(PING), PING_GAP_MS);
    else this.finish({ frames: [] });
  }

  private paused({ callFrames }: Debugger.PausedEventDataType): void {
    const frames = callFrames
      .slice(0, MAX_FRAMES)
      .map(({ functionName, location }) => ({ functionName, location, script: this.scripts.get(location.scriptId) }));
    this.finish({ frames });
  }

  private post(method: string): void {
    this.send(JSON.stringify({ id: ++this.lastId, method }));
  }
}
