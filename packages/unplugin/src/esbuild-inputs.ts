import { resolve } from 'node:path';
import type { BuildFailure, Metafile } from 'esbuild';

/** The files that a build has read. */
export function inputsOf({ inputs }: Metafile, workingDirectory: string): string[] {
  // The others are "namespace:path", and no files.
  const files = Object.keys(inputs).filter((name) => !/^[\w-]{2,}:/.test(name));
  return files.map((name) => resolve(workingDirectory, name));
}

/** The files in which a build has found faults. They must be watched, so that mending one starts the build again. */
export function faultyInputsOf(error: unknown, workingDirectory: string): string[] {
  const { errors = [] } = error as Partial<BuildFailure>;
  return errors.flatMap(({ location }) => (location ? resolve(workingDirectory, location.file) : []));
}
