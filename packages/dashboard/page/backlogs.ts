import type { BacklogContents, BacklogView, DeadLetterView, State } from '../src/messages.js';
import { byId, element, onButton, patch, withData } from './dom.js';
import { formatNumber } from './format.js';
import { Outcome, poll } from './requests.js';
import { call } from './server.js';
import { type Column, table, whyEmpty } from './table.js';

const REFRESH_MS = 2000;

const retry = new Outcome(byId('retry-outcome'));
/** For each backlog, where its page of dead letters starts. */
let offsets: number[] = [];
let mayRetry = false;
let isPolling = false;

function columns(backlog: string): Column<DeadLetterView>[] {
  const button = ({ id }: DeadLetterView) => withData(element('button', '', 'Retry'), { backlog, id });
  return [
    ['Dead letter', 'name', ({ name, id }) => [element('code', '', name), element('div', 'quiet optional', id)]],
    ['Attempts', 'number optional', ({ attempts }) => formatNumber(attempts)],
    ['Last error', 'wide bad', ({ error }) => error],
    ...(mayRetry ? [['Action', 'number', button] as const] : []),
  ];
}

function deadLetters(name: string, index: number, { deadLetters, previous, next }: BacklogContents): HTMLElement[] {
  if (deadLetters.length === 0) return [whyEmpty('No dead letters: the backlog has given up on no task.')];
  const pages = Object.entries({ Previous: previous, Next: next }).flatMap(([key, offset]) =>
    offset === null ? [] : withData(element('button', '', key), { key, index, offset }),
  );
  return [table(columns(name), deadLetters, ({ id }) => id), element('p', 'pages', ...pages)];
}

function section(backlog: BacklogView, index: number): HTMLElement {
  const { name } = backlog;
  const stored = 'problem' in backlog ? '' : `${formatNumber(backlog.stored)} stored`;
  const body = 'problem' in backlog ? [element('p', 'bad', backlog.problem)] : deadLetters(name, index, backlog);
  const heading = element('h2', '', `Backlog ${name} `, element('span', 'quiet', stored));
  return withData(element('section', '', heading, ...body), { key: name });
}

async function refresh(): Promise<void> {
  const asked = offsets;
  const parameters = asked.map((offset) => ['offset', String(offset)]);
  const backlogs = await call<BacklogView[]>('GET', 'backlogs', parameters);
  // The viewer has turned a page since.
  if (asked !== offsets) return;
  if (offsets.length !== backlogs.length) offsets = backlogs.map(() => 0);
  patch(byId('backlogs'), ...backlogs.map(section));
}

/** The header already says when the server is in trouble. */
function ignore(): void {}

onButton(byId('backlogs'), ({ backlog, id, index, offset }) => {
  if (id === undefined) {
    offsets = offsets.with(Number(index), Number(offset));
    refresh().catch(ignore);
    return;
  }
  void retry.of('Retrying…', async () => {
    await call('POST', 'retry', Object.entries({ backlog: backlog!, id }));
    refresh().catch(ignore);
    return `Task ${id} is back in the backlog`;
  });
});

export function showBacklogs({ hasBacklogs, controls }: State): void {
  byId('backlog-card').hidden = !hasBacklogs;
  mayRetry = controls.includes('retry');
  if (hasBacklogs && !isPolling) void poll(REFRESH_MS, refresh, ignore);
  isPolling ||= hasBacklogs;
}
