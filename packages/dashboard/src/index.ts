export { type Dashboard, dashboard } from './dashboard.js';
export type { Control } from './messages.js';
export type { Action, DashboardOptions, ShownBacklog } from './options.js';
