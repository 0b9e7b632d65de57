export const FACTORIES = ['workerThreads', 'childProcesses'];

/** Source for a program that prints, as one line of JSON, the outcome of a task. It is valid as ESM and as CommonJS. */
export function program(factory, tasks, { task = 'answer', options = '{}', load = 'await import' } = {}) {
  return `void (async () => {
  const { ThreadPoolExecutor, workerThreads } = ${load}('@threadwright/core');
  const { childProcesses } = ${load}('@threadwright/process');
  const pool = new ThreadPoolExecutor({ tasks: ${tasks}, threadFactory: ${factory}(${options}) });
  const outcome = await pool.submit('${task}', 21).catch(({ name, message, cause }) => ({ name, message, code: cause?.code }));
  await pool.close();
  console.log('outcome', JSON.stringify(outcome));
})();`;
}

export function beside(file) {
  return `new URL('./${file}', import.meta.url)`;
}

export function outcomeOf({ stdout }) {
  return JSON.parse(/outcome (.*)/.exec(stdout)[1]);
}

export const TASKS = 'export const answer = (half) => 2 * half;';
