import { isAbsolute } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { MeterProvider, TracerProvider } from '@opentelemetry/api';
import type { OptionRule } from '@threadwright/core';

export interface OtelPluginOptions {
  /** Default true. */
  metrics?: boolean | undefined;
  /** Default true. */
  tracing?: boolean | undefined;
  /** Default: the global one, as it is when the plugin is attached to a pool. */
  meterProvider?: MeterProvider | undefined;
  /** Default: the global one. */
  tracerProvider?: TracerProvider | undefined;
  /** What the two histograms are split by. Each attribute makes the SDK's records dearer. Default `'pool'`. */
  histogramsBy?: 'none' | 'pool' | 'task' | undefined;
  /** Puts a failure's message and stack on its span. Off by default, since a message may quote the input. */
  recordExceptions?: boolean | undefined;
  /**
   * A module that starts an SDK in each thread, before the task module loads: a file URL or an absolute path. If it
   * exports `shutdown`, the thread awaits that as it retires.
   */
  threadSdk?: URL | string | undefined;
}

const BOOLEAN: OptionRule = ['true or false', (value) => typeof value === 'boolean'];
export const OPTION_RULES: Record<keyof OtelPluginOptions, OptionRule> = {
  metrics: BOOLEAN,
  tracing: BOOLEAN,
  meterProvider: ['a MeterProvider', (value) => typeof Object(value).getMeter === 'function'],
  tracerProvider: ['a TracerProvider', (value) => typeof Object(value).getTracer === 'function'],
  histogramsBy: ["'none', 'pool' or 'task'", (value) => value === 'none' || value === 'pool' || value === 'task'],
  recordExceptions: BOOLEAN,
  threadSdk: ['a file URL or an absolute path', (value) => fileUrl(value as string).startsWith('file:')],
};

export function fileUrl(module: URL | string): string {
  return typeof module === 'string' && isAbsolute(module) ? pathToFileURL(module).href : String(module);
}
