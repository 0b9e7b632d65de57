import type { PoolDetail, TaskRow, ThreadView } from '../src/messages.js';
import { byId, element, patch, withData } from './dom.js';
import { formatDuration, formatNumber, formatTime } from './format.js';
import { type Column, table, whyEmpty } from './table.js';

/** A task that has run for this long stands out. */
const SLOW_MS = 2000;

function runningTask({ name, runningMs }: ThreadView['tasks'][number]): HTMLElement {
  const age = element('span', 'age', formatDuration(runningMs));
  return element('div', runningMs > SLOW_MS ? 'run slow' : 'run', element('code', '', name), ' ', age);
}

function runningTasks({ tasks, tasksLeftOut }: ThreadView): HTMLElement[] {
  const rest = tasksLeftOut > 0 ? [element('div', 'quiet', `and ${formatNumber(tasksLeftOut)} more`)] : [];
  return [...tasks.map(runningTask), ...rest];
}

const THREAD_COLUMNS: Column<ThreadView>[] = [
  ['Name', 'name', ({ name }) => name],
  ['State', 'state', ({ state }) => element('span', `pill ${state}`, state)],
  ['Task', 'wide', runningTasks],
  ['Completed', 'number optional', ({ completed }) => formatNumber(completed)],
];

const TASK_COLUMNS: Column<TaskRow>[] = [
  ['Task', 'name', ({ name }) => (name === null ? 'All other names' : element('code', '', name))],
  ['Succeeded', 'number', ({ succeeded }) => formatNumber(succeeded)],
  ['Failed', 'number', ({ failed }) => element('span', failed > 0 ? 'bad' : '', formatNumber(failed))],
  ['Cancelled', 'number', ({ cancelled }) => formatNumber(cancelled)],
  ['Refused', 'number', ({ refused }) => formatNumber(refused)],
  ['Mean wait', 'number', ({ meanWaitMs }) => formatDuration(meanWaitMs)],
  ['Mean run', 'number', ({ meanRunMs }) => formatDuration(meanRunMs)],
  ['p99 run', 'number', ({ p99RunMs }) => formatDuration(p99RunMs)],
];

function threads({ threads, threadsLeftOut }: PoolDetail): HTMLElement[] {
  if (threads.length === 0) return [whyEmpty('None is running. The pool starts them as tasks arrive.')];
  const rest =
    threadsLeftOut > 0 ? [whyEmpty(`And ${formatNumber(threadsLeftOut)} more, idle or less long busy.`)] : [];
  return [table(THREAD_COLUMNS, threads, ({ name }) => name), ...rest];
}

function tasks({ tasks }: PoolDetail): HTMLElement[] {
  if (tasks.length === 0) return [whyEmpty('No task has ended since the page began to measure.')];
  return [table(TASK_COLUMNS, tasks, ({ name }) => String(name))];
}

function findings({ findings }: PoolDetail): HTMLElement[] {
  if (findings === null) return [whyEmpty('The first diagnosis takes a few seconds.')];
  if (findings.length === 0) return [element('p', 'healthy', 'No findings')];
  return findings.map(({ code, severity, summary, evidence, remedy }) => {
    const parts = [element('h3', '', summary), element('p', '', evidence), element('p', 'quiet', remedy)];
    return withData(element('article', `finding ${severity}`, ...parts), { key: code });
  });
}

function log({ log }: PoolDetail): HTMLElement[] {
  if (log.length === 0)
    return [whyEmpty('No thread has started or exited, and no task has failed, since the page began to measure.')];
  const items = log.map(({ id, time, text, bad }) => {
    const parts = [element('time', 'quiet', formatTime(time)), element('span', '', text)];
    return withData(element('li', bad ? 'bad' : '', ...parts), { key: id });
  });
  return [element('ol', '', ...items)];
}

export function showPanels(pool: PoolDetail): void {
  for (const [id, draw] of Object.entries({ threads, tasks, findings, log })) patch(byId(id), ...draw(pool));
  patch(byId('since'), `since ${formatTime(pool.since)}`);
}
