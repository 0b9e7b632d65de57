import 'uplot/dist/uPlot.min.css';
import './theme.css';
import './panels.css';
import './send.js';
import type { Message } from '../src/service/dashboard/messages.js';
import { showSample } from './charts.js';
import { showControls } from './controls.js';
import { byId, formatNumber } from './dom.js';
import { showFacts, showFindings, showLog, showThreads } from './panels.js';
import { showRequests } from './traces.js';

const RECONNECT_MS = 1000;

function show({ status, sample, findings, pendingJobs, log, requests }: Message): void {
  if (status) {
    showFacts(status);
    showControls(status);
    showThreads(status.threads);
  }
  if (sample) showSample(sample);
  if (findings) showFindings(findings);
  if (pendingJobs !== undefined) byId('pending-jobs').textContent = formatNumber(pendingJobs);
  if (log) showLog(log);
  if (requests) showRequests(requests);
}

function showConnection(state: 'live' | 'offline'): void {
  Object.assign(byId('connection'), { textContent: state, className: `pill ${state}` });
}

function connect(): void {
  const events = new EventSource('/events');
  events.onopen = () => showConnection('live');
  events.onmessage = ({ data }) => show(JSON.parse(data));
  // An EventSource gives up for good at the 503 of a service that is stopping.
  events.onerror = () => {
    events.close();
    showConnection('offline');
    setTimeout(connect, RECONNECT_MS);
  };
}

connect();
