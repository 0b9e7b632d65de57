import type { Callbacks, UntypedTasks } from '../api/task-types.js';
import { checkOption, optionRules } from '../options.js';
import { processWide } from '../platform/process-wide.js';
import { ThreadPoolExecutor, type ThreadPoolOptions } from './thread-pool-executor.js';

type SharedPoolOptions<PoolCallbacks> = ThreadPoolOptions<PoolCallbacks> & { name: string };

/** The options that can be compared. Objects and functions are made anew each time that a module is evaluated. */
function comparable({ tasks, ...others }: { tasks: unknown }): string {
  const plain = Object.entries(others).filter(([, value]) => value !== undefined && Object(value) !== value);
  return [tasks, ...plain.sort()].join('\n');
}

/**
 * The one pool of this name, however often the calling module is evaluated, as it is by a hot reload or by each route's
 * bundle. If `tasks` or an option with a primitive value has changed, a new pool takes the name and the old one shuts down.
 */
export function sharedPool<Tasks = UntypedTasks, PoolCallbacks = Callbacks>(
  options: SharedPoolOptions<PoolCallbacks>,
): ThreadPoolExecutor<Tasks, PoolCallbacks> {
  const { name } = checkOption('options', options, optionRules.object);
  checkOption('name', name, ['a string', (value) => typeof value === 'string']);
  const pools = processWide('sharedPools', () => new Map<string, { settings: string; pool: ThreadPoolExecutor }>());
  const settings = comparable(options);
  const known = pools.get(name);
  if (known?.settings !== settings || known.pool.state !== 'running') {
    // The new pool comes first, so that wrong options leave the old one at work.
    pools.set(name, { settings, pool: new ThreadPoolExecutor(options as ThreadPoolOptions) });
    known?.pool.shutdown();
  }
  return pools.get(name)!.pool as ThreadPoolExecutor<Tasks, PoolCallbacks>;
}
