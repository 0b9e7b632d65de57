/** The cure for a module that a bundler has left behind, copied without its imports, or given a public path. */
export const IF_BUNDLED =
  "In a bundled application, name the module with taskModule('./tasks.ts', import.meta.url) and add " +
  '@threadwright/unplugin to the build.';
