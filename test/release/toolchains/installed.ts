import { join } from 'node:path';
import { inject } from 'vitest';
import { emptyProject } from '../../support/project.js';

export const installed = (...names) => join(inject('installed'), 'node_modules', ...names);

/** A project that finds the tarballs and the tools in the folder above it, as a member of a workspace does. */
export function toolProject(files) {
  const app = emptyProject(files, inject('installed'));
  const options = (name, more) => ({ ...more, command: installed('.bin', name), env: { NO_COLOR: '1', ...more.env } });
  return {
    ...app,
    runTool: (name, args = [], more = {}) => app.run(args, options(name, more)),
    startTool: (name, args = [], more = {}) => app.start(args, options(name, more)),
  };
}
