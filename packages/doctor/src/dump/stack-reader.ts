import type { Debugger, Runtime } from 'node:inspector';
import { performance } from 'node:perf_hooks';
import { isMainThread } from 'node:worker_threads';
import type { Frame } from './frames.js';

export type Reading = { readonly frames: readonly Frame[] } | { readonly failure: string };

interface Message {
  readonly id?: number;
  readonly error?: { readonly message: string };
  readonly result?: Partial<Runtime.EvaluateReturnType & { usedSize: number }>;
  readonly method?: string;
  readonly params?: unknown;
}

const MAX_FRAMES = 64;
/** From this share of its limit on, V8 may declare a heap full. */
const FULL_SHARE = 0.8;
/** More than a thread can add to the live part of its heap. */
const GROWTH_MB_PER_MS = 1;
/** A heap may look full only because of garbage, or a measurement be too old, so it is measured again. */
const MOST_MEASUREMENTS = 10;

/**
 * Reads one thread's stack: the inspector interrupts the thread to evaluate `throw 0`, and reports where that was thrown.
 * None of the program's code runs for it, and the thread never waits for the owner.
 *
 * `Debugger.pause` is no option. It describes every frame's variables, and V8 aborts the process if that finds a function
 * whose scope is not yet set up (https://github.com/nodejs/node/issues/57606).
 */
export class StackReader {
  /** Set once the reader has finished. */
  reading: Reading | undefined = undefined;
  private readonly send: (message: string) => void;
  private readonly heapLimitMb: number;
  private step: 'measuring' | 'evaluating' | 'listing scripts' = 'measuring';
  private measurements = 0;
  private measuredAt = 0;
  private callFrames: readonly Runtime.CallFrame[] = [];
  private readonly scripts = new Map<string, Debugger.ScriptParsedEventDataType>();
  private lastId = 0;

  constructor(send: (message: string) => void, heapLimitMb: number) {
    this.send = send;
    this.heapLimitMb = heapLimitMb;
    // This makes a thread that runs out of memory, which no lock can delay, wait for the session to detach. An owner
    // that is a worker must not ask for that: if it were terminated, it and the thread would wait for each other.
    if (isMainThread) this.post('NodeRuntime.notifyWhenWaitingForDisconnect', { enabled: true });
    // Nothing more is sent until this is answered, so that dumps do not pile up work for a thread in a native call.
    this.measure();
  }

  get isEvaluating(): boolean {
    return this.reading === undefined && this.step === 'evaluating';
  }

  receive({ id, error, result, method, params }: Message): void {
    if (this.reading !== undefined) return;
    if (method === 'Debugger.scriptParsed') {
      const script = params as Debugger.ScriptParsedEventDataType;
      this.scripts.set(script.scriptId, script);
    } else if (method === 'NodeRuntime.waitingForDisconnect') this.reading = { failure: 'it has exited' };
    else if (error !== undefined) this.reading = { failure: `the inspector failed: ${error.message}` };
    else if (id === this.lastId) this.advance(result);
  }

  /** Call this with the answer to the last message. */
  private advance(result: Message['result']): void {
    if (this.step === 'measuring') this.measured(result!.usedSize! / 2 ** 20);
    else if (this.step === 'evaluating') this.evaluated(result?.exceptionDetails?.stackTrace);
    else {
      const frames = this.callFrames.map((frame) => ({ ...frame, script: this.scripts.get(frame.scriptId) }));
      this.reading = { frames };
    }
  }

  private measure(): void {
    this.measurements++;
    this.measuredAt = performance.now();
    this.post('Runtime.getHeapUsage');
  }

  /**
   * Node terminates a thread whose heap is full, and V8 drops a termination that comes during an evaluation. The thread
   * would then go on allocating until the process aborts.
   */
  private measured(usedMb: number): void {
    const mostMb = usedMb + GROWTH_MB_PER_MS * (performance.now() - this.measuredAt);
    if (mostMb < FULL_SHARE * this.heapLimitMb) {
      this.step = 'evaluating';
      // While this domain is on, V8 records the stack of whatever is thrown.
      this.post('Runtime.enable');
      this.post('Runtime.evaluate', { expression: 'throw 0' });
    } else if (this.measurements < MOST_MEASUREMENTS) this.measure();
    else this.reading = { failure: 'it is too near its heap limit to be read safely' };
  }

  private evaluated(stack: Runtime.StackTrace | undefined): void {
    // The first frame is the expression's own.
    this.callFrames = stack?.callFrames.slice(1, 1 + MAX_FRAMES) ?? [];
    if (stack === undefined) this.reading = { failure: 'the inspector gave none' };
    else if (this.callFrames.length === 0) this.reading = { frames: [] };
    else {
      this.step = 'listing scripts';
      // Only the debugger knows the scripts' source maps. It must not stop at a `debugger` statement.
      this.post('Debugger.setSkipAllPauses', { skip: true });
      this.post('Debugger.enable');
    }
  }

  private post(method: string, params?: object): void {
    this.send(JSON.stringify({ id: ++this.lastId, method, params }));
  }
}
