import type { TaskContext } from './api/task.js';

export type TaskFunction = (input: unknown, context: TaskContext) => unknown;

const MOST_NAMES_SHOWN = 30;

/** Only a module's own functions are tasks, so that a name from outside cannot reach `constructor` or the like. */
function ownTask(module: object, name: string): TaskFunction | undefined {
  const isOwn =
    Object.prototype.propertyIsEnumerable.call(module, name) ||
    (typeof module !== 'function' && Object.hasOwn(module, name));
  const task = isOwn ? (module as Record<string, unknown>)[name] : name === 'default' ? module : undefined;
  return typeof task === 'function' ? (task as TaskFunction) : undefined;
}

/** The module's task of that name, or else one that fails and says which there are. */
export function findTask(module: object, name: string): TaskFunction {
  return (
    ownTask(module, name) ??
    (() => {
      const names = [...new Set([...Object.keys(module), 'default'])].filter((other) => ownTask(module, other));
      const shown = names.slice(0, MOST_NAMES_SHOWN).join(', ') + (names.length > MOST_NAMES_SHOWN ? ', ...' : '');
      const message = `The task module has no function "${name}". ${names.length > 0 ? `Its tasks are: ${shown}` : 'It exports no functions'}`;
      throw Object.assign(new TypeError(message), { code: 'ERR_THREADWRIGHT_UNKNOWN_TASK' });
    })
  );
}
