import type { ThreadModule } from '@threadwright/core';

/** The plugin's name, and so the key of the trace headers in `context.attachments`. */
export const PLUGIN_NAME = 'otel';

/*
 * Text and not a file, so that it survives bundling. Such a module cannot import `@opentelemetry/api`, so it reads the
 * global through which all copies of API 1.x share the registered SDK. Without an SDK it only runs the task.
 */
const SOURCE = `
const API = Symbol.for('opentelemetry.js.api.1');
const getter = { keys: Object.keys, get: (carrier, key) => carrier[key] };

export function aroundTask({ context: { attachments } }, run) {
  const api = globalThis[API];
  const carrier = attachments.${PLUGIN_NAME};
  if (carrier === undefined || api?.context === undefined || api.propagation === undefined) return run();
  return api.context.with(api.propagation.extract(api.context.active(), carrier, getter), run);
}
`;

function withSdk(url: string): string {
  return `
import * as sdk from ${JSON.stringify(url)};

export function tearDown() {
  return sdk.shutdown ? sdk.shutdown() : sdk.default?.shutdown?.();
}
`;
}

export function threadModule(sdkUrl: string | undefined): ThreadModule {
  const source = sdkUrl === undefined ? SOURCE : SOURCE + withSdk(sdkUrl);
  return { module: `data:text/javascript,${encodeURIComponent(source)}`, optional: true };
}
