import { type ChildProcess, spawn } from 'node:child_process';
import type { Socket } from 'node:net';
import type { Thread, ThreadExit, ThreadRequest } from '@threadwright/core';
import { depthOfChild } from '../nesting.js';
import { killTarget, LEADS_GROUP } from '../process-group.js';
import { FROM_OWNER, TO_OWNER } from '../wire/format.js';
import { MessageReader } from '../wire/message-reader.js';
import { MessageWriter } from '../wire/message-writer.js';
import { flagsFor } from './flags.js';
import type { ChildProcessesOptions } from './options.js';
import { PermitFile } from './permit-file.js';

/** The code in `../child`, as one expression. Put in by the build: see `tsup.config.ts`. */
declare const CHILD_SOURCE: string;

function exitOf(code: number | null, signal: NodeJS.Signals | null): ThreadExit {
  if (signal === null) return { code: code ?? undefined };
  if (signal !== 'SIGABRT' && signal !== 'SIGTRAP') return { signal };
  const message = `it was ended by ${signal}, as happens when Node runs out of memory or native code aborts. See stderr`;
  return { signal, error: new Error(message) };
}

/** The owner's handle on one child process. */
export class ChildThread implements Thread {
  readonly sharesMemory = false;
  readonly pid: number | undefined;
  readonly permits: PermitFile | undefined;
  private readonly child: ChildProcess;
  private readonly writer = new MessageWriter();
  /** By the child's descriptors. Empty if the system had none to spare. */
  private readonly pipes: readonly (Socket | null)[];
  private failure: ThreadExit | undefined = undefined;

  constructor(request: ThreadRequest, options: ChildProcessesOptions) {
    const script = `${CHILD_SOURCE}(${request.source}, ${depthOfChild()});`;
    this.permits = PermitFile.open();
    try {
      // A script on stdin needs no file, no `eval` and no room on the command line. The name is there for `ps`.
      this.child = spawn(process.execPath, [...flagsFor(options), '-', request.name], {
        env: options.env,
        stdio: ['pipe', 'inherit', 'inherit', 'pipe', 'pipe', 'pipe', this.permits?.fd ?? 'ignore'],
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
    // Unlike 'exit', this waits until the pipes have been read to their end.
    this.child.on('close', (code, signal) => {
      this.permits?.close();
      request.onExit(this.failure ?? exitOf(code, signal));
    });
    this.child.unref();
    // A pipe fails only because the child has died, which 'close' reports.
    for (const pipe of this.pipes) pipe?.on('error', () => {}).unref();
    const reader = new MessageReader();
    this.pipes[TO_OWNER]?.on('data', (chunk: Buffer) => {
      for (const message of this.read(reader, chunk)) request.onMessage(message);
    });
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
