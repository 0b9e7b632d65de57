import { byId, element, Outcome, request } from './shared.js';
import { showTrace } from './traces.js';

const form = byId<HTMLFormElement>('send');
const outcome = new Outcome(byId('outcome'));

form.onsubmit = (event) => {
  event.preventDefault();
  clearResponse();
  void outcome.of('Waiting for the answer…', async (isLatest) => {
    const body = form.querySelector('textarea')!.value;
    const response = await request((event.submitter as HTMLButtonElement).value, { method: 'POST', body });
    const text = await response.text();
    if (!isLatest()) return '';
    byId('response').textContent = text;
    const traceId = response.headers.get('x-trace-id');
    if (traceId) showTrace(traceId);

    const status = element('span', response.ok ? '' : 'bad', `${response.status} ${response.statusText}`);
    const job = response.headers.get('location');
    return job ? [status, ' ', Object.assign(element('a', '', 'Look it up'), { href: job, target: '_blank' })] : status;
  });
};

export function clearResponse(): void {
  outcome.clear();
  byId('response').textContent = '';
}
