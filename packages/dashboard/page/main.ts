import 'uplot/dist/uPlot.min.css';
import './theme.css';
import './panels.css';
import type { PoolDetail, State } from '../src/messages.js';
import { showBacklogs } from './backlogs.js';
import { clearCharts, showSamples } from './charts.js';
import { clearControls, showControls } from './controls.js';
import { byId, onButton, patch } from './dom.js';
import { formatTime } from './format.js';
import { showPanels } from './panels.js';
import { showPools } from './pools.js';
import { NoAnswer, poll } from './requests.js';
import { call } from './server.js';

const REFRESH_MS = 500;

let shown: PoolDetail | null = null;
let answeredAt: number | undefined;
let asked = 0;
let latestAnswered = 0;

const chosenLabel = (): string => new URLSearchParams(location.hash.slice(1)).get('pool') ?? '';

function show(state: State): void {
  // A restart leaves the charts, which then have a gap. What the buttons showed is about a pool that has gone.
  if (state.shown?.label !== shown?.label) clearCharts();
  if (state.shown?.label !== shown?.label || state.shown?.since !== shown?.since) clearControls();
  shown = state.shown;
  showPools(state);
  showBacklogs(state);
  byId('pool').hidden = shown === null;
  if (shown === null) return;
  showControls(shown, state.controls);
  showSamples(shown.samples, state.now);
  showPanels(shown);
}

function showConnection(state: 'live' | 'stale' | 'offline', note: string): void {
  byId('connection').className = `pill ${state}`;
  patch(byId('connection'), state);
  patch(byId('connection-note'), note);
  document.body.classList.toggle('outdated', state !== 'live');
}

function showTrouble(error: Error): void {
  const age = answeredAt === undefined ? '' : ` This is how things stood at ${formatTime(answeredAt)}.`;
  showConnection(error instanceof NoAnswer ? 'stale' : 'offline', `${error.message}.${age}`);
}

async function refresh(): Promise<void> {
  const turn = ++asked;
  const state = await call<State>('GET', 'state', [['pool', chosenLabel()]]);
  // A choice of pool asks at once, and its answer may overtake the regular one.
  if (turn < latestAnswered) return;
  latestAnswered = turn;
  answeredAt = Date.now();
  show(state);
  showConnection('live', '');
}

onButton(byId('pools'), ({ key }) => {
  history.replaceState(null, '', `#${new URLSearchParams({ pool: key! })}`);
  refresh().catch(showTrouble);
});

void poll(REFRESH_MS, refresh, showTrouble);
