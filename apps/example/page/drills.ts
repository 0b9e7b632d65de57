import { byId, Outcome, requestJson } from './shared.js';

const buttons = document.querySelectorAll<HTMLButtonElement>('[data-drill]');
const outcome = new Outcome(byId('drill-outcome'));

for (const button of buttons) {
  button.onclick = () => {
    const isOn = button.ariaPressed === 'true';
    void outcome.of(isOn ? 'Stopping…' : 'Starting…', async () => {
      showDrills(await requestJson(isOn ? 'DELETE' : 'PUT', `/drills/${button.dataset.drill}`));
      return '';
    });
  };
}

export function showDrills(running: string[]): void {
  for (const button of buttons) button.ariaPressed = String(running.includes(button.dataset.drill!));
}

export function clearDrills(): void {
  outcome.clear();
}
