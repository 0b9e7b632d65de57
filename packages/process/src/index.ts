export { childProcesses } from './owner/child-processes.js';
export type { ChildProcessesOptions } from './owner/options.js';
