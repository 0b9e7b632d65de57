import type { Status } from '../src/service/page-messages.js';
import { clearDrills, showDrills } from './drills.js';
import { clearResponse } from './send.js';
import { byId, poll, requestJson } from './shared.js';
import { clearTraces, showRequests } from './traces.js';
import './page.css';

const REFRESH_MS = 500;

let startedAt: number | undefined;

async function refresh(): Promise<void> {
  const status = await requestJson<Status>('GET', '/status');
  if (startedAt !== undefined && status.startedAt !== startedAt)
    for (const clear of [clearDrills, clearResponse, clearTraces]) clear();
  startedAt = status.startedAt;
  showDrills(status.drills);
  showRequests(status.requests);
}

// The dashboard says when the service does not answer.
void poll(REFRESH_MS, refresh, () => {});

/** Makes the frame as tall as the dashboard, so that the page scrolls as one. */
function fitFrame(): void {
  const body = frame.contentDocument?.body;
  if (!body) return;
  new ResizeObserver(() => {
    if (body === frame.contentDocument?.body) frame.height = String(Math.ceil(body.getBoundingClientRect().height));
  }).observe(body);
}

const frame = byId<HTMLIFrameElement>('dashboard');
frame.onload = fitFrame;
fitFrame();
