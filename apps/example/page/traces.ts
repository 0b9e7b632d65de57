import type { RequestView, SpanView } from '../src/service/dashboard/messages.js';
import { byId, element, formatDuration } from './dom.js';
import { action, call } from './server.js';

export function showRequests(requests: RequestView[]): void {
  const items = requests.map(({ traceId, name, status, durationMs }) => {
    const code = element('b', status !== undefined && status < 400 ? 'green' : 'red', String(status ?? 'left'));
    const button = element('button', '', code, element('span', 'route', name), formatDuration(durationMs));
    button.onclick = action(() => showTrace(traceId));
    return element('li', '', button);
  });
  byId('requests').replaceChildren(...items);
}

export async function showTrace(traceId: string): Promise<void> {
  const spans: SpanView[] = await (await call('GET', `/traces/${traceId}`)).json();
  const start = spans[0]!.startMs;
  const total = Math.max(...spans.map(({ startMs, durationMs }) => startMs + durationMs)) - start || 1;
  const rows = spans.map(({ name, startMs, durationMs, failed, attributes }) => {
    const bar = element('div', failed ? 'bar failed' : 'bar');
    bar.style.marginLeft = `${((startMs - start) / total) * 100}%`;
    bar.style.width = `${(durationMs / total) * 100}%`;
    const details = Object.entries(attributes).map(([key, value]) => `${key} = ${value}`);
    const thread = element('span', 'thread', String(attributes['thread.name'] ?? ''));
    return element(
      'details',
      'span',
      element('summary', '', name, thread, element('span', 'quiet', formatDuration(durationMs)), bar),
      element('pre', '', details.join('\n')),
    );
  });
  byId('trace').replaceChildren(element('p', 'quiet id', traceId), ...rows);
}
