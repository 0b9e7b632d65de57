/** Put in by the build: see `tsup.config.ts`. */
declare const THREAD_SOURCE: string;

/** The code in `worker/`, as one expression. It is a string so that it survives an application's bundler. */
export const threadSource: string = THREAD_SOURCE;
