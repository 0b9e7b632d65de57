import { type ChildProcess, spawn } from 'node:child_process';
import type { Socket } from 'node:net';
import type { Thread, ThreadExit, ThreadRequest } from '@threadwright/core';
import { killTarget, LEADS_GROUP } from '../process-group.js';
import { FROM_OWNER, LIFELINE, TO_OWNER } from '../wire/format.js';
import { MessageReader } from '../wire/message-reader.js';
import { MessageWriter } from '../wire/message-writer.js';
import { planLaunch } from './launch.js';
import type { ChildProcessesOptions } from './options.js';
import { type ExitingChild, endWithOwner } from './owner-exit.js';
import { PermitFile } from './permit-file.js';
import { readNow } from './read-now.js';

const OUTPUT_STREAMS = ['stdout', 'stderr'] as const;

function exitOf(code: number | null, signal: NodeJS.Signals | null): ThreadExit {
  if (signal === null) return { code: code ?? undefined };
  if (signal !== 'SIGABRT' && signal !== 'SIGTRAP') return { signal };
  const message = `it was ended by ${signal}, as happens when Node runs out of memory or native code aborts. See stderr`;
  return { signal, error: new Error(message) };
}

/** The owner's handle on one child process. */
export class ChildThread implements Thread, ExitingChild {
  readonly sharesMemory = false;
  readonly daemon: Thread['daemon'];
  readonly recycle: Thread['recycle'];
  readonly onOutput: Thread['onOutput'];
  readonly pid: number | undefined;
  readonly permits: PermitFile | undefined;
  private readonly request: ThreadRequest;
  private readonly child: ChildProcess;
  private readonly writer = new MessageWriter();
  /** By the child's descriptors. Empty if the system had none to spare. */
  private readonly pipes: readonly (Socket | null)[];
  private failure: ThreadExit | undefined = undefined;
  /** `'starting'` until its first message, and `'exiting'` once it has answered `askToExit`. */
  private phase: 'starting' | 'started' | 'exiting' | 'gone' = 'starting';
  private readonly forget: () => void;

  constructor(request: ThreadRequest, options: ChildProcessesOptions) {
    const { flags, env, startIn, script } = planLaunch(request, options);
    const output = options.onOutput === undefined ? 'inherit' : 'pipe';
    this.request = request;
    this.daemon = options.daemon;
    this.recycle = options.recycle;
    this.onOutput = options.onOutput;
    this.permits = PermitFile.open();
    try {
      // A script on stdin needs no file, no `eval` and no room on the command line. The name is there for `ps`.
      this.child = spawn(process.execPath, [...flags, '-', request.name], {
        env,
        cwd: startIn,
        stdio: ['pipe', output, output, 'pipe', 'pipe', 'pipe', this.permits?.fd ?? 'ignore'],
        detached: LEADS_GROUP,
        windowsHide: true,
      });
    } catch (error) {
      this.permits?.close();
      throw error;
    }
    this.pid = this.child.pid;
    this.pipes = (this.child.stdio ?? []) as (Socket | null)[];
    this.child.on('error', (error) => {
      this.failure ??= { error };
    });
    // 'close' alone would wait for every process that has inherited a piped stdout. A failed spawn has no 'exit'.
    const checkGone = (): void => this.checkGone();
    this.child.on('exit', checkGone).on('close', checkGone);
    this.pipes[TO_OWNER]?.on('close', checkGone);
    this.forget = endWithOwner(this);
    this.child.unref();
    // A pipe fails only because the child has died, which `checkGone` reports.
    for (const pipe of this.pipes) pipe?.on('error', () => {}).unref();
    const reader = new MessageReader();
    this.pipes[TO_OWNER]?.on('data', (chunk: Buffer) => {
      if (this.phase === 'starting') this.phase = 'started';
      // What a task printed comes before its result.
      this.readOutput();
      for (const message of this.read(reader, chunk)) request.onMessage(message);
    });
    for (const stream of OUTPUT_STREAMS) this.child[stream]?.on('data', (chunk) => request.onOutput(chunk, stream));
    this.pipes[0]?.end(script);
  }

  /** Nothing can move to another process: a transferred buffer is copied, and the writer refuses the rest. */
  send(message: unknown): void {
    const pipe = this.pipes[FROM_OWNER];
    for (const chunk of this.writer.encode(message)) if (pipe?.writable) pipe.write(chunk);
  }

  terminate(): void {
    const { pid, child } = this;
    // Once it has been reaped, its id may be another's.
    if (pid === undefined || child.exitCode !== null || child.signalCode !== null) return;
    try {
      process.kill(killTarget(pid), 'SIGKILL');
    } catch {
      // Some systems refuse to signal a group whose members have all just died.
      child.kill('SIGKILL');
    }
  }

  askToExit(): void {
    this.pipes[FROM_OWNER]?.destroy();
  }

  pollExit(): 'silent' | 'exiting' | 'gone' {
    // Its messages are dropped, so that it never waits for room in the pipe. One that is starting has run no task.
    const isGone = this.phase === 'starting' || readNow(this.pipes[TO_OWNER]) === undefined;
    this.readOutput();
    if (isGone) return 'gone';
    if (readNow(this.pipes[LIFELINE])?.length) this.phase = 'exiting';
    return this.phase === 'exiting' ? 'exiting' : 'silent';
  }

  /** Passes on the output that the event loop has yet to bring. */
  private readOutput(): void {
    for (const stream of OUTPUT_STREAMS) {
      const chunk = readNow(this.child[stream] as Socket | null);
      if (chunk?.length) this.request.onOutput(chunk, stream);
    }
  }

  /** Reports the exit once the process has ended and its messages have been read, which come in either order. */
  private checkGone(): void {
    const { exitCode, signalCode } = this.child;
    const hasEnded = exitCode !== null || signalCode !== null;
    if (this.phase === 'gone' || !hasEnded || this.pipes[TO_OWNER]?.destroyed === false) return;
    this.phase = 'gone';
    this.forget();
    this.readOutput();
    this.permits?.close();
    this.request.onExit(this.failure ?? exitOf(exitCode, signalCode));
  }

  /** If a message cannot be read, say for lack of memory, no later one can: the child is ended, and the owner lives. */
  private read(reader: MessageReader, chunk: Buffer): unknown[] {
    try {
      return this.failure === undefined ? reader.read(chunk, chunk.length) : [];
    } catch (error) {
      this.failure = { error };
      this.terminate();
      return [];
    }
  }
}
