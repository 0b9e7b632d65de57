import { byId, element } from './dom.js';
import { action } from './server.js';
import { showTrace } from './traces.js';

const form = byId<HTMLFormElement>('send');

form.onsubmit = action(async ({ submitter }: SubmitEvent) => {
  const body = form.querySelector('textarea')!.value;
  const response = await fetch((submitter as HTMLButtonElement).value, { method: 'POST', body });
  byId('response').textContent = await response.text();
  byId('outcome').replaceChildren(`${response.status} ${response.statusText}`);

  const job = response.headers.get('location');
  if (job) byId('outcome').append(' ', Object.assign(element('a', '', 'Look it up'), { href: job, target: '_blank' }));
  const traceId = response.headers.get('x-trace-id');
  if (traceId) await showTrace(traceId);
});
