import { isAbsolute } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { MeterProvider, TracerProvider } from '@opentelemetry/api';
import { type OptionRule, optionRules } from '@threadwright/core';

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

export const OPTION_RULES: Record<keyof OtelPluginOptions, OptionRule> = {
  metrics: optionRules.boolean,
  tracing: optionRules.boolean,
  meterProvider: optionRules.withMethods('a MeterProvider', 'getMeter'),
  tracerProvider: optionRules.withMethods('a TracerProvider', 'getTracer'),
  histogramsBy: optionRules.oneOf('none', 'pool', 'task'),
  recordExceptions: optionRules.boolean,
  threadSdk: ['a file URL or an absolute path', (value) => fileUrl(value as string).startsWith('file:')],
};

export function fileUrl(module: URL | string): string {
  return typeof module === 'string' && isAbsolute(module) ? pathToFileURL(module).href : String(module);
}
