import type { Finding } from '@threadwright/doctor';
import type { LogLine, Status, ThreadView } from '../src/service/dashboard/messages.js';
import { byId, element, formatDuration, formatNumber } from './dom.js';

/** A task that has run for this long stands out. */
const SLOW_MS = 2000;

export function showFacts({ queue, policy, queued, sizes }: Status): void {
  byId('queue-kind').textContent = `${queue}, ${queued} of ${sizes.queueCapacity ?? 'no limit'}`;
  byId('policy').textContent = policy;
}

export function showThreads(threads: ThreadView[]): void {
  const rows = threads.map(({ name, state, task = '', runningMs, completed }) =>
    element(
      'tr',
      runningMs !== undefined && runningMs > SLOW_MS ? 'slow' : '',
      element('td', 'name', name),
      element('td', '', element('span', `pill ${state}`, state)),
      element('td', 'task', task),
      element('td', 'number time', runningMs === undefined ? '' : formatDuration(runningMs)),
      element('td', 'number', formatNumber(completed)),
    ),
  );
  byId('threads').replaceChildren(...rows);
}

export function showFindings(findings: Finding[]): void {
  const articles = findings.map(({ severity, summary, evidence, remedy }) =>
    element(
      'article',
      `finding ${severity}`,
      element('h3', '', summary),
      element('p', '', evidence),
      element('p', 'quiet', remedy),
    ),
  );
  byId('findings').replaceChildren(...(articles.length > 0 ? articles : [element('p', 'healthy', 'No findings')]));
}

export function showLog(lines: LogLine[]): void {
  const items = lines.map(({ time, text, bad }) =>
    element(
      'li',
      bad ? 'bad' : '',
      element('time', 'quiet', new Date(time).toLocaleTimeString('en-GB')),
      element('span', '', text),
    ),
  );
  byId('log').replaceChildren(...items);
}
