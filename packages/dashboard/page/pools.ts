import type { PoolSummary, State } from '../src/messages.js';
import { byId, element, patch, withData } from './dom.js';
import { formatNumber } from './format.js';

const count = (amount: number, noun: string): string => `${formatNumber(amount)} ${noun}${amount === 1 ? '' : 's'}`;

function poolButton(pool: PoolSummary, isShown: boolean): HTMLElement {
  const { label, hasThreads, state, active, size, queued, perSecond, severity } = pool;
  const pills = [state, severity].flatMap((word) => (word && word !== 'running' ? word : []));
  const threads = size === 0 ? 'No threads' : `${count(active, 'task')} on ${count(size, 'thread')}`;
  const load = hasThreads ? threads : `${count(active, 'closure')} running`;
  const button = element(
    'button',
    'card',
    element('b', '', label),
    ...pills.map((word) => element('span', `pill ${word}`, word)),
    element('span', 'quiet', `${load}, ${formatNumber(queued)} waiting, ${formatNumber(perSecond)} a second`),
  );
  button.ariaPressed = String(isShown);
  return withData(button, { key: label });
}

export function showPools({ pools, shown }: State): void {
  const buttons = pools.map((pool) => poolButton(pool, pool.label === shown?.label));
  const none = element('p', 'card quiet', 'No pool is running. Each appears here once it has been created.');
  patch(byId('pools'), ...(buttons.length > 0 ? buttons : [none]));
}
