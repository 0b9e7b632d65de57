/** Stands for a figure that is not known. */
const NONE = '–';

export function formatNumber(value: number | null): string {
  return value?.toLocaleString('en', { maximumFractionDigits: value < 10 ? 1 : 0 }) ?? NONE;
}

export function formatDuration(ms: number | null): string {
  if (ms === null) return NONE;
  if (ms < 1) return `${formatNumber(ms * 1000)} µs`;
  return ms < 1000 ? `${formatNumber(ms)} ms` : `${(ms / 1000).toFixed(1)} s`;
}

export function formatTime(time: number): string {
  return new Date(time).toLocaleTimeString('en-GB');
}
