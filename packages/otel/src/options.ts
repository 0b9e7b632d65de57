import { isAbsolute } from 'node:path';
import { pathToFileURL } from 'node:url';
import { inspect } from 'node:util';
import type { MeterProvider, TracerProvider } from '@opentelemetry/api';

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

type Rule = readonly [allowed: string, accepts: (value: unknown) => boolean];

const BOOLEAN: Rule = ['true or false', (value) => typeof value === 'boolean'];
const RULES: Record<keyof OtelPluginOptions, Rule> = {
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

function invalid(message: string): TypeError {
  return Object.assign(new TypeError(message), { code: 'ERR_THREADWRIGHT_INVALID_OPTION' });
}

export function checkOptions(options: OtelPluginOptions): void {
  if (typeof options !== 'object' || options === null)
    throw invalid(`options must be an object, but is ${inspect(options)}`);
  for (const [name, value] of Object.entries(options)) {
    if (!Object.hasOwn(RULES, name))
      throw invalid(`Unknown option ${name}. The options are ${Object.keys(RULES).join(', ')}`);
    const [allowed, accepts] = RULES[name as keyof OtelPluginOptions];
    if (value !== undefined && !accepts(value))
      throw invalid(`${name} must be ${allowed}, but is ${inspect(value, { depth: 0 })}`);
  }
}
