import type { OutputOrigin, Thread, ThreadBehavior, ThreadExit, ThreadFactory } from '../../api/thread-factory.js';
import { isThenable } from '../../context.js';
import { inNeutralContext } from '../../platform/async-context.js';
import { systemClock } from '../../platform/clock.js';
import { compileCacheDirectory } from '../../platform/compile-cache.js';
import { soon } from '../../platform/event-loop.js';
import { outputStream, ProcessListeners } from '../../platform/host.js';
import type { OutputMessage, OwnerMessage, StartMessage, ThreadMessage } from '../../transport/protocol.js';
import { SharedPort } from '../../transport/shared/shared-port.js';
import type { Transferable } from '../../values/index.js';
import { checkBehavior } from './behavior.js';
import { countOutput, print, toBuffer } from './output.js';
import { threadSource } from './source.js';

export interface ConnectionListener {
  receive(message: Exclude<ThreadMessage, OutputMessage>): void;
  /** Calls users' code at once or, from inside an operation, after it. */
  outsideOperation(call: () => void): void;
  outputFailed(error: unknown): void;
  exited(exit: ThreadExit): void;
  beforeExit(): void;
}

/** A thread that prints in a loop would otherwise keep the process from exiting. */
const LONGEST_FLUSH_MS = 1000;

const beforeExit = new ProcessListeners<Connection>('beforeExit', (connection) =>
  connection.listener.deref()?.beforeExit(),
);
const atExit = new ProcessListeners<Connection>('exit', (connection) => connection.flushOutput());

/**
 * The owner's line to one thread. Node keeps it alive for as long as the thread lives, so it holds its listener, and
 * with it the pool, only weakly.
 */
export class Connection implements ThreadBehavior {
  readonly thread: Thread;
  /** There if the thread shares memory. */
  readonly port: SharedPort | undefined;
  readonly listener: WeakRef<ConnectionListener>;
  readonly daemon: ThreadBehavior['daemon'];
  readonly recycle: ThreadBehavior['recycle'];
  readonly onOutput: ThreadBehavior['onOutput'];
  private readonly name: string;
  private readonly siblings: Set<Connection>;

  /** Throws what the factory throws. The connection is in `siblings` until the thread exits. */
  constructor(
    factory: ThreadFactory,
    name: string,
    slot: number,
    listener: ConnectionListener,
    siblings: Set<Connection>,
  ) {
    this.listener = new WeakRef(listener);
    this.name = name;
    this.siblings = siblings;
    const thread = this.newThread(factory, slot);
    this.thread = thread;
    this.daemon = factory.daemon ?? thread.daemon;
    this.recycle = factory.recycle ?? thread.recycle;
    this.onOutput = factory.onOutput ?? thread.onOutput;
    this.port = thread.sharesMemory ? new SharedPort(this.receive) : undefined;
    siblings.add(this);
    beforeExit.add(this);
    atExit.add(this);
  }

  start(message: Omit<StartMessage, 'shared' | 'recycle' | 'compileCache'>, window: SharedArrayBuffer): void {
    checkBehavior(this);
    const shared = this.port && { ...this.port.threadEnd, window };
    const start: StartMessage = { ...message, recycle: this.recycle, compileCache: compileCacheDirectory(), shared };
    this.thread.send(start, shared && [shared.port, shared.valuePort]);
  }

  send(message: OwnerMessage, transfer?: readonly Transferable[]): void {
    if (this.port !== undefined) this.port.send(message, transfer);
    else this.thread.send(message, transfer as Parameters<Thread['send']>[1]);
  }

  flushOutput(): void {
    const deadline = systemClock.now() + LONGEST_FLUSH_MS;
    while (this.port?.receiveOne('output') && systemClock.now() < deadline);
  }

  /** Apart from the constructor, so that its closures do not hold the listener. */
  private newThread(factory: ThreadFactory, slot: number): Thread {
    return inNeutralContext(() =>
      factory.newThread({
        name: this.name,
        slot,
        source: threadSource,
        onOutput: (chunk, stream) => this.output(chunk, stream),
        onMessage: (message) => this.outsideOperation(() => this.receive(message as ThreadMessage)),
        // A factory may call this from inside a call of the pool's.
        onExit: (exit) => soon(() => this.exited(exit)),
      }),
    );
  }

  private readonly receive = (message: ThreadMessage): void => {
    if (message.type !== 'output') {
      this.listener.deref()?.receive(message);
      return;
    }
    const memory = this.port!.words;
    countOutput(memory);
    this.outsideOperation(() =>
      this.onOutput === undefined ? print(message, memory) : this.output(toBuffer(message), message.stream),
    );
  };

  private outsideOperation(call: () => void): void {
    const listener = this.listener.deref();
    if (listener === undefined) call();
    else listener.outsideOperation(call);
  }

  private output(chunk: Buffer, stream: OutputOrigin['stream']): void {
    const failed = (error: unknown): void => this.listener.deref()?.outputFailed(error);
    try {
      const result: unknown =
        this.onOutput === undefined
          ? outputStream(stream).write(chunk)
          : this.onOutput(chunk, { stream, threadName: this.name });
      if (isThenable(result)) result.then(undefined, failed);
    } catch (error) {
      failed(error);
    }
  }

  private exited(exit: ThreadExit): void {
    if (!this.siblings.delete(this)) return;
    beforeExit.delete(this);
    atExit.delete(this);
    while (this.port?.receiveOne());
    this.listener.deref()?.exited(exit);
    this.port?.close();
  }
}
