export { type DiagnoseOptions, diagnose } from './diagnosis/diagnose.js';
export { type Finding, type FindingCode, formatFindings } from './diagnosis/finding.js';
export {
  type FindingListener,
  type FindingWatch,
  type WatchFindingsOptions,
  watchFindings,
} from './diagnosis/watch-findings.js';
export { type DumpOnSignalOptions, dumpThreadsOnSignal } from './dump/on-signal.js';
export { type ThreadDumpOptions, threadDump } from './dump/thread-dump.js';
export type { DumpedTask, DumpedThread, PoolDump, StackFrame, ThreadDump } from './dump/types.js';
export { adviseSize, type SizingAdvice, type SizingOptions } from './sizing/advise.js';
export { type Size, sizeFor, type Workload } from './sizing/formula.js';
export { describeError } from './text.js';
