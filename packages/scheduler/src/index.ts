export type {
  DelayOptions,
  FixedDelayOptions,
  FixedRateOptions,
  InputOf,
  Schedule,
  ScheduledTask,
  SchedulerOptions,
  SchedulerReport,
  SchedulerState,
  TasksOf,
} from './api.js';
export { Scheduler } from './scheduler.js';
