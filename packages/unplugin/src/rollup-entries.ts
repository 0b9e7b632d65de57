import type { Plugin, PluginContext } from 'rollup';
import { ownUrl } from './rewrite.js';

/**
 * Adds entries to a Rollup or Vite build. A chunk from `import()` would not do: it may import shared code from the
 * application's main file, which would then run in each thread.
 */
export class Entries {
  private readonly references = new Set<string>();

  /** Returns an expression for the entry's URL. */
  add(context: unknown, file: string): string {
    const reference = (context as PluginContext).emitFile({ type: 'chunk', id: file, preserveSignature: 'strict' });
    this.references.add(reference);
    return `new URL(import.meta.ROLLUP_FILE_URL_${reference})`;
  }

  /** Comes before the hook of Vite, which would give a public path. */
  readonly resolveFileUrl = {
    order: 'pre',
    handler: ({ referenceId, relativePath, format }) =>
      this.references.has(referenceId)
        ? `new URL(${JSON.stringify(relativePath)}, ${ownUrl(format === 'es')}).href`
        : null,
  } satisfies Plugin['resolveFileUrl'];
}
