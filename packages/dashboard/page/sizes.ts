import type { SizeName, Sizes } from '../src/messages.js';
import { byId } from './dom.js';

const FIELDS: Record<SizeName, { label: string; least: number; mayBeUnlimited: boolean }> = {
  corePoolSize: { label: 'Core', least: 0, mayBeUnlimited: false },
  maximumPoolSize: { label: 'Maximum', least: 1, mayBeUnlimited: true },
  queueCapacity: { label: 'Queue', least: 1, mayBeUnlimited: true },
};

const inputs = [...byId('resize').querySelectorAll('input')];

export function describeSizes({ corePoolSize, maximumPoolSize, queueCapacity }: Sizes): string {
  const text = (size: number | null) => (size === null || size === Infinity ? 'no limit' : size);
  return `core ${text(corePoolSize)}, maximum ${text(maximumPoolSize)}, queue ${text(queueCapacity)}`;
}

/** Only a change on the server overwrites what someone is typing. */
export function fillSizes(sizes: Sizes): void {
  for (const input of inputs) {
    const value = String(sizes[input.name as SizeName] ?? '');
    if (value !== input.defaultValue) input.value = input.defaultValue = value;
  }
}

function sizeIn({ name, value }: HTMLInputElement): number {
  const { label, least, mayBeUnlimited } = FIELDS[name as SizeName];
  if (value.trim() === '' && mayBeUnlimited) return Infinity;
  if (/^\s*\d+\s*$/.test(value) && Number(value) >= least) return Number(value);
  throw new Error(`${label} must be a whole number from ${least} up${mayBeUnlimited ? ', or empty for no limit' : ''}`);
}

/** The sizes that the viewer has changed. Throws if one makes no sense. */
export function changedSizes(): Partial<Record<SizeName, number>> {
  const changed = inputs.filter(({ value, defaultValue }) => value !== defaultValue);
  return Object.fromEntries(changed.map((input) => [input.name, sizeIn(input)]));
}

/** Puts a pool's refusal in the words of the form. */
export function inFormWords(message: string): string {
  if (message.includes('setCapacity')) return 'This kind of queue cannot be resized';
  return Object.entries(FIELDS)
    .reduce((text, [name, { label }]) => text.replaceAll(name, label), message)
    .replace('is Infinity', 'is empty');
}
