export type { WorkQueue } from '@threadwright/queues';
