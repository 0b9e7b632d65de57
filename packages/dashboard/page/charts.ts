import uPlot from 'uplot';
import type { Sample } from '../src/messages.js';
import { byId, element, patch } from './dom.js';
import { formatDuration, formatNumber } from './format.js';

interface Chart {
  readonly lines: [key: keyof Sample, label: string, colour: string][];
  readonly whenEmpty: string;
  readonly isTime?: boolean;
}

const SPAN_MS = 60_000;
/** Samples are a second apart. Between two that are further apart than this, nothing is known. */
const GAP_MS = 3000;
const HEIGHT = 120;

const CHARTS: Record<string, Chart> = {
  queue: { lines: [['queued', 'waiting', 'blue']], whenEmpty: 'No task was seen waiting' },
  throughput: {
    lines: [
      ['succeeded', 'succeeded', 'green'],
      ['failed', 'failed', 'red'],
      ['cancelled', 'cancelled', 'quiet'],
    ],
    whenEmpty: 'No task has ended',
  },
  latency: {
    lines: [
      ['medianMs', 'median', 'violet'],
      ['p99Ms', 'p99', 'amber'],
    ],
    whenEmpty: 'No new task has succeeded',
    isTime: true,
  },
  refusals: { lines: [['refused', 'sent to the policy', 'red']], whenEmpty: 'No task was refused' },
};

/** A canvas cannot read the style sheet's colours by itself. */
const colourOf = (name: string) => getComputedStyle(document.body).getPropertyValue(`--${name}`);

/** A value with no neighbour makes no line, so it gets a dot. */
function loneValues({ data }: uPlot, series: number): number[] {
  const values = [...data[series]!];
  return values.flatMap((value, at) => (value != null && values[at - 1] == null && values[at + 1] == null ? at : []));
}

function createPlot(frame: HTMLElement, { lines, isTime }: Chart): uPlot {
  const axis: uPlot.Axis = { stroke: () => colourOf('quiet'), font: '11px Inter', ticks: { show: false } };
  const compact = new Intl.NumberFormat('en', { notation: 'compact', maximumFractionDigits: 2 });
  const label = (value: number) => (isTime && value > 0 ? formatDuration(value) : compact.format(value));
  const plot = new uPlot(
    {
      width: frame.clientWidth,
      height: HEIGHT,
      padding: [8, 12, 0, 0],
      legend: { show: false },
      cursor: { show: false },
      scales: {
        x: { time: false, range: [-SPAN_MS / 1000, 0] },
        y: { range: (_plot, _least, most) => [0, isTime && most ? most * 1.1 : Math.max(most * 1.1, 4)] },
      },
      axes: [
        { ...axis, size: 24, grid: { show: false }, values: (_, ticks) => ticks.map((s) => (s ? `${s} s` : 'now')) },
        {
          ...axis,
          size: 54,
          space: 26,
          grid: { stroke: () => colourOf('line'), width: 1 },
          values: (_, ticks) => ticks.map(label),
        },
      ],
      series: [
        {},
        ...lines.map(([, , colour]) => ({
          stroke: () => colourOf(colour),
          fill: () => `${colourOf(colour)}1c`,
          width: 1.75,
          points: { show: false, filter: loneValues, size: 4, fill: () => colourOf(colour) },
        })),
      ],
    },
    [[], ...lines.map(() => [])],
    frame,
  );
  new ResizeObserver(() => plot.setSize({ width: frame.clientWidth, height: HEIGHT })).observe(frame);
  return plot;
}

/** A point with only a time breaks the lines. */
type Point = Partial<Sample> & Pick<Sample, 'time'>;

function createChart(card: HTMLElement, chart: Chart): (points: Point[], now: number) => void {
  const { lines, whenEmpty, isTime } = chart;
  const figures = lines.map(() => element('b', ''));
  const legend = lines.map(([, label, colour], at) => element('span', colour, figures[at]!, label));
  const note = element('p', 'note quiet');
  const frame = element('div', 'plot', note);
  card.append(element('p', 'figures', ...legend), frame);
  const plot = createPlot(frame, chart);

  return (points, now) => {
    const values = lines.map(([key]) => points.map((point) => point[key] ?? null));
    plot.setData([points.map(({ time }) => (time - now) / 1000), ...values]);
    const isCurrent = now - (points.at(-1)?.time ?? 0) < GAP_MS;
    figures.forEach((figure, at) => {
      patch(figure, (isTime ? formatDuration : formatNumber)(isCurrent ? values[at]!.at(-1)! : null));
    });
    patch(note, points.length === 0 ? 'Nothing has been measured' : values.flat().some(Boolean) ? '' : whenEmpty);
  };
}

const charts = Object.entries(CHARTS).map(([id, chart]) => createChart(byId(id), chart));
let samples: readonly Sample[] = [];
/** How far the server's clock is ahead of the browser's. */
let clockOffsetMs = 0;

function draw(): void {
  const now = Date.now() + clockOffsetMs;
  samples = samples.filter(({ time }) => time >= now - SPAN_MS);
  const points = samples.flatMap((sample, at): Point[] =>
    at > 0 && sample.time - samples[at - 1]!.time > GAP_MS ? [{ time: sample.time - 1 }, sample] : [sample],
  );
  for (const chart of charts) chart(points, now);
}

/** Keeps what came before `latest`, which a server that has restarted no longer has. */
export function showSamples(latest: readonly Sample[], serverNow: number): void {
  clockOffsetMs = serverNow - Date.now();
  samples = [...samples.filter(({ time }) => time < (latest[0]?.time ?? serverNow)), ...latest];
  draw();
}

export function clearCharts(): void {
  samples = [];
}

// Time moves on while the server is silent.
setInterval(draw, 1000);
