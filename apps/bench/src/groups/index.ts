import type { Group } from '../harness/row.js';
import { headline } from './headline.js';

export const groups: readonly Group[] = [headline];
