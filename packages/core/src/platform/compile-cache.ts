// From Node 22.8 a program can keep compiled modules on disk, but only for the thread that asks.

/** What Node 20 and its types lack. */
interface CompileCacheApi {
  getCompileCacheDir?(): string | undefined;
  enableCompileCache?(directory: string): unknown;
}

const api = (): CompileCacheApi => process.getBuiltinModule('node:module') as CompileCacheApi;

/** Undefined if the calling thread has no compile cache. */
export function compileCacheDirectory(): string | undefined {
  return api().getCompileCacheDir?.();
}

/** Does nothing if the thread has a cache already, or cannot have one. */
export function enableCompileCache(directory: string): void {
  api().enableCompileCache?.(directory);
}
