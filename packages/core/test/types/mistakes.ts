// Each statement that follows a `says:` comment must fail to compile, with an error that has that text.
import { type TaskContext, ThreadPoolExecutor } from '@threadwright/core';
import type * as tasks from './tasks.js';
import type { Callbacks } from './tasks.js';

declare const callbacks: Callbacks;
declare const context: TaskContext<Callbacks, { done: number }, typeof tasks>;
const pool = new ThreadPoolExecutor<typeof tasks, Callbacks>({ tasks: '', callbacks });
const bare = new ThreadPoolExecutor<typeof tasks, { log(line: string): void }>({ tasks: '' });

// says: '"rendr"' is not assignable to parameter of type '"
pool.submit('rendr', 'page');
// says: A task takes one input, and then the context
pool.submit('add', 1);
// says: A task takes one input, and then the context
pool.submit('add', 1, 2);
// says: This task is a generator. Run it with stream()
pool.submit('lines', 'path');
// says: This task is a generator. Run it with stream()
pool.submit('lines', 'path', { timeoutMs: 1 });
// says: This task is a generator. Run it with stream()
pool.submit('ticks');
// says: This export of the task module is not a function
pool.submit('version');
// says: 'number' is not assignable to parameter of type 'string'
pool.submit('render', 5);
// says: A task takes one input, and then the context
pool.execute('add', 1);
// says: This task is a generator. Run it with stream()
pool.submitWhenReady('lines', 'path');
// says: This task is a generator. Run it with stream()
pool.broadcast('lines', 'path');
// says: '"rendr"' is not assignable to parameter of type '"
pool.map('rendr', ['page']);
// says: '"add"' is not assignable to parameter of type '"
pool.map('add', [1]);
// says: '"lines"' is not assignable to parameter of type '"
pool.map('lines', ['path']);
// says: '"add"' is not assignable to parameter of type '"
pool.invokeAll('add', [1]);
// says: '"lines"' is not assignable to parameter of type '"
pool.invokeAll('lines', ['path']);
// says: '"lines"' is not assignable to type '"
pool.invokeAny([{ name: 'lines', input: 'path' }]);
// says: This task is not a generator. Run it with submit()
pool.stream('render', 'page');
// says: '"line"' is not assignable to parameter of type '"
pool.stream('line', 'path');
// says: '{ done: number; }' is not assignable to type 'string'
pool.submit('render', 'page', { onProgress: (value: string) => value });
// says: '{ done: number; }' is not assignable to type 'string'
pool.map('render', ['page'], { onProgress: (value: string) => value });
// says: is not assignable to type '(id: number) => Promise<string>'
pool.submit('render', 'page', { callbacks: { lookup: (id: string) => id } });
// says: The task needs the callback lookup, which the pool lacks
bare.submit('render', 'page');
// says: The task needs the callback lookup, which the pool lacks
bare.submit('render', 'page', { timeoutMs: 1 });
// says: is not assignable to type '(id: number) => Promise<string>'
new ThreadPoolExecutor<typeof tasks, Callbacks>({ tasks: '', callbacks: { lookup: (id: string) => id } });
// says: Expected 2 or more, but got 1
new ThreadPoolExecutor<typeof tasks>({ tasks: '', callbacks: { two: (a: number, b: number) => a + b } });
// says: '"lokup"' is not assignable to parameter of type '"lookup"
context.call('lokup', 1);
// says: 'string' is not assignable to parameter of type 'number'
context.call('lookup', '1');
// says: Expected 2 arguments, but got 1
context.callSync('lookup');
// says: is not assignable to parameter of type '{ done: number; }'
context.progress('half');
// says: '"rendr"' is not assignable to parameter of type '"
context.submit('rendr', 'page');
// says: A task takes one input, and then the context
context.submit('add', 1);
// says: This task is a generator. Run it with stream()
context.submit('lines', 'path');
// says: 'number' is not assignable to parameter of type 'string'
context.submit('measure', 5);
// says: 'onProgress' does not exist in type 'SubtaskOptions'
context.submit('measure', 'x', { onProgress() {} });
