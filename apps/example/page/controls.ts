import type { Status } from '../src/service/dashboard/messages.js';
import { byId } from './dom.js';
import { action, call } from './server.js';

const drillButtons = document.querySelectorAll<HTMLButtonElement>('[data-drill]');
const sizeInputs = [...byId('sizes').querySelectorAll('input')];

for (const button of drillButtons) {
  button.onclick = action(() => {
    const wasOn = button.ariaPressed === 'true';
    button.ariaPressed = String(!wasOn);
    return call(wasOn ? 'DELETE' : 'PUT', `/drills/${button.dataset.drill}`);
  });
}

byId<HTMLFormElement>('sizes').onsubmit = action(async () => {
  const changed = sizeInputs.filter(({ value, defaultValue }) => value !== '' && value !== defaultValue);
  await call('PATCH', '/pool', Object.fromEntries(changed.map((input) => [input.name, input.valueAsNumber])));
});

byId('take-dump').onclick = action(async () => {
  byId('dump').textContent = await (await call('POST', '/thread-dump')).text();
});

byId('advise').onclick = action(async () => {
  const advice = Object.assign(byId('advice'), { hidden: false, textContent: 'Measuring…' });
  advice.textContent = await call('POST', '/sizing-advice').then(
    (response) => response.text(),
    (error: Error) => error.message,
  );
  advice.scrollIntoView({ block: 'nearest' });
});

export function showControls({ drills, sizes }: Status): void {
  for (const button of drillButtons) button.ariaPressed = String(drills.includes(button.dataset.drill!));
  for (const input of sizeInputs) {
    // Only a change on the server overwrites what someone is typing.
    const value = String(sizes[input.name as keyof typeof sizes] ?? '');
    if (value !== input.defaultValue) input.value = input.defaultValue = value;
  }
}
