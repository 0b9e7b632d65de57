import { constants } from 'node:os';
import { checkOptions } from '@threadwright/core';
import { DURATION } from '../arguments.js';
import { type ThreadDumpOptions, threadDump } from './thread-dump.js';
import type { ThreadDump } from './types.js';

export interface DumpOnSignalOptions extends ThreadDumpOptions {
  /** By default the JVM's: `SIGQUIT`, or `SIGBREAK` on Windows. */
  signal?: NodeJS.Signals | undefined;
  /** Default: prints it to stderr. */
  onDump?: ((dump: ThreadDump) => unknown) | undefined;
}

/** Dumps every live pool each time that the process gets the signal. Returns a function that stops listening. */
export function dumpThreadsOnSignal(options: DumpOnSignalOptions = {}): () => void {
  checkOptions(options, {
    timeoutMs: DURATION,
    signal: ['the name of a signal', (value) => Object.hasOwn(constants.signals, value as string)],
    onDump: ['a function', (value) => typeof value === 'function'],
  });
  const { signal = process.platform === 'win32' ? 'SIGBREAK' : 'SIGQUIT', onDump = console.error, timeoutMs } = options;
  const listener = (): void => {
    // Asking a sick process what ails it must not end it.
    threadDump(undefined, { timeoutMs })
      .then(onDump)
      .catch((error) => console.error('The thread dump failed:', error));
  };
  process.on(signal, listener);
  return () => void process.off(signal, listener);
}
