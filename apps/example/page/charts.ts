import uPlot from 'uplot';
import type { Sample } from '../src/service/dashboard/messages.js';
import { byId, element, formatNumber } from './dom.js';

type Line = readonly [key: keyof Sample, label: string, colour: string];

const SPAN_SECONDS = 60;
const HEIGHT = 130;

const CHARTS: Record<string, Line[]> = {
  queue: [['queued', 'waiting', 'blue']],
  throughput: [
    ['succeeded', 'succeeded', 'green'],
    ['failed', 'failed', 'red'],
  ],
  latency: [
    ['medianMs', 'median', 'violet'],
    ['p99Ms', 'p99', 'amber'],
  ],
  refusals: [['refused', 'sent to the policy', 'red']],
};

/** A canvas cannot read the style sheet's colours by itself. */
const colourOf = (name: string) => getComputedStyle(document.body).getPropertyValue(`--${name}`);

function createChart(card: HTMLElement, lines: Line[]): (samples: Sample[]) => void {
  const figures = lines.map(() => element('b', '', '–'));
  const legend = lines.map(([, label, colour], at) => element('span', colour, figures[at]!, label));
  const frame = element('div', 'plot');
  card.append(element('p', 'figures', ...legend), frame);

  const axis: uPlot.Axis = { stroke: () => colourOf('quiet'), font: '11px Inter', ticks: { show: false } };
  const plot = new uPlot(
    {
      width: frame.clientWidth,
      height: HEIGHT,
      padding: [8, 12, 0, 0],
      legend: { show: false },
      cursor: { show: false },
      scales: {
        x: { time: false, range: [-SPAN_SECONDS, 0] },
        y: { range: (_plot, _least, most) => [0, Math.max(most * 1.1, 4)] },
      },
      axes: [
        { ...axis, size: 24, grid: { show: false }, values: (_, ticks) => ticks.map((s) => (s ? `${s} s` : 'now')) },
        { ...axis, size: 48, space: 26, grid: { stroke: () => colourOf('line'), width: 1 } },
      ],
      series: [
        {},
        ...lines.map(([, , colour]) => ({
          stroke: () => colourOf(colour),
          fill: () => `${colourOf(colour)}1c`,
          width: 1.75,
          points: { show: false },
        })),
      ],
    },
    [[], ...lines.map(() => [])],
    frame,
  );
  new ResizeObserver(() => plot.setSize({ width: frame.clientWidth, height: HEIGHT })).observe(frame);

  return (samples) => {
    const last = samples.at(-1)!;
    const seconds = samples.map(({ time }) => (time - last.time) / 1000);
    plot.setData([seconds, ...lines.map(([key]) => samples.map((sample) => sample[key]))]);
    lines.forEach(([key], at) => {
      figures[at]!.textContent = last[key] === null ? '–' : formatNumber(last[key]);
    });
  };
}

const charts = Object.entries(CHARTS).map(([id, lines]) => createChart(byId(id), lines));
let samples: Sample[] = [];

export function showSample(sample: Sample): void {
  // A new connection replays the past, which then replaces what is here.
  samples = samples.filter(({ time }) => time < sample.time && time >= sample.time - SPAN_SECONDS * 1000);
  samples.push(sample);
  for (const draw of charts) draw(samples);
}
