import type { RequestView, SpanView } from '../src/service/page-messages.js';
import { byId, element, formatDuration, Outcome, onButton, patch, requestJson, withData } from './shared.js';

const list = byId('requests');
const trace = new Outcome(byId('trace'));
let listed: RequestView[] = [];
let chosenTraceId: string | undefined;

function requestItem({ traceId, spanId, name, status, durationMs }: RequestView): HTMLElement {
  const code = element('b', status === undefined ? 'quiet' : status < 400 ? 'green' : 'red', String(status ?? 'left'));
  const button = element('button', 'blue', code, element('span', 'route', name), formatDuration(durationMs));
  button.ariaPressed = String(traceId === chosenTraceId);
  return withData(element('li', '', withData(button, { traceId })), { key: spanId });
}

export function showRequests(latest: RequestView[]): void {
  // The chosen request and the focused one stay, however many arrive after them.
  const focusedSpanId = list.querySelector<HTMLElement>('li:focus-within')?.dataset.key;
  const chosen = listed.find(({ traceId }) => traceId === chosenTraceId);
  const kept = listed
    .filter((old) => old === chosen || old.spanId === focusedSpanId)
    .filter((old) => !latest.some(({ spanId }) => spanId === old.spanId));
  listed = [...latest, ...kept];
  patch(list, ...listed.map(requestItem));
}

function spanRow(span: SpanView, traceStartMs: number, traceMs: number): HTMLElement {
  const { name, startMs, durationMs, outcome, ran, attributes } = span;
  const bar = element('div', ran ? `bar ${outcome}` : `bar ${outcome} unrun`);
  bar.style.marginLeft = `${((startMs - traceStartMs) / traceMs) * 100}%`;
  bar.style.width = `${(durationMs / traceMs) * 100}%`;
  const remarks = [attributes['thread.name'], outcome !== 'fulfilled' && outcome, !ran && 'never ran'].filter(Boolean);
  const time = element('span', 'quiet', `${ran ? '' : 'waited '}${formatDuration(durationMs)}`);
  const details = Object.entries(attributes).map(([key, value]) => `${key} = ${value}`);
  return element(
    'details',
    'span',
    element('summary', '', name, element('span', 'remarks', remarks.join(', ')), time, bar),
    element('pre', '', details.join('\n')),
  );
}

export function showTrace(traceId: string): void {
  chosenTraceId = traceId;
  patch(list, ...listed.map(requestItem));
  void trace.of('Loading the trace…', async () => {
    const spans = await requestJson<SpanView[]>('GET', `/traces/${traceId}`);
    const start = spans[0]!.startMs;
    const total = Math.max(...spans.map(({ startMs, durationMs }) => startMs + durationMs)) - start || 1;
    return [element('code', 'quiet', traceId), ...spans.map((span) => spanRow(span, start, total))];
  });
}

export function clearTraces(): void {
  listed = [];
  chosenTraceId = undefined;
  trace.clear();
}

onButton(list, ({ traceId }) => showTrace(traceId!));
