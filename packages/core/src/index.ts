export type { Comparator, WorkQueue } from '@threadwright/queues';
export type { BatchOptions, InvokeOptions, MapOptions, SettledResult, StreamOptions } from './api/batch.js';
export type {
  ErrorOrigin,
  Executor,
  ExecutorOptions,
  GracefulShutdownOptions,
  PoolStats,
  Reconfiguration,
  RunningTask,
  RunState,
  ShutdownReport,
  ThreadInfo,
  ThreadStatus,
} from './api/executor.js';
export type {
  BroadcastEnd,
  Plugin,
  Rescue,
  TaskEnd,
  TaskStart,
  ThreadEnd,
  ThreadExitReason,
  ThreadHooks,
  ThreadModule,
} from './api/plugin.js';
export type { Handover, Rejection, RejectionPolicy, RejectionReason } from './api/policy.js';
export type {
  Closure,
  Future,
  FutureState,
  SubtaskOptions,
  TaskContext,
  TaskInfo,
  TaskKey,
  TaskOptions,
  UnstartedTask,
} from './api/task.js';
export type {
  Callbacks,
  StreamTaskName,
  TaskArguments,
  TaskCall,
  TaskInput,
  TaskName,
  TaskProgress,
  TaskResult,
  TaskYield,
  UntypedCallbacks,
  UntypedTasks,
} from './api/task-types.js';
export type {
  OutputOrigin,
  OwnerConnection,
  Permits,
  RecycleLimits,
  Thread,
  ThreadBehavior,
  ThreadExit,
  ThreadFactory,
  ThreadRequest,
} from './api/thread-factory.js';
export {
  CancellationError,
  RejectedExecutionError,
  ThreadCrashError,
  ThreadStartError,
  TimeoutError,
} from './errors.js';
export { AsyncPoolExecutor, type ClosureOptions } from './executors/async-pool-executor.js';
export { livePools } from './executors/live-pools.js';
export { newCachedThreadPool, newFixedThreadPool, newSingleThreadExecutor } from './executors/presets.js';
export { sharedPool } from './executors/shared-pool.js';
export { type BroadcastOptions, ThreadPoolExecutor, type ThreadPoolOptions } from './executors/thread-pool-executor.js';
export { checkOption, checkOptions, type OptionRule, optionRules } from './options.js';
export { AsyncContext } from './platform/async-context.js';
export { type ExitLock, exitLocks } from './platform/exit-lock.js';
export {
  factoryRules,
  type HeapLimits,
  type ThreadEnv,
  type ThreadFactoryOptions,
  threadSettings,
} from './platform/factory-options.js';
export { type SignalShutdownOptions, shutdownOnSignals } from './platform/shutdown-on-signals.js';
export { taskModule } from './platform/task-module.js';
export { type WorkerThreadsOptions, workerThreads } from './platform/worker-threads.js';
export { exceptionNow, futureState, recordOutcome, resultNow } from './pool/future.js';
export { slotOfKey } from './pool/keys.js';
export { checkTaskOptions } from './pool/task-rules.js';
export {
  deserializeValue,
  type ErrorClass,
  type ErrorRecord,
  errorClassName,
  errorFromRecord,
  errorToRecord,
  MAX_VALUE_BYTES,
  MAX_VALUE_DEPTH,
  MAX_VALUE_OBJECTS,
  pack as packValue,
  registerErrorClass,
  serializeValue,
  takeOwnership,
  unpack as unpackValue,
} from './values/index.js';
