import type { Group } from '../harness/row.js';
import { text } from '../measure/inputs.js';
import { echoing, sameForAll, submitting } from './workloads.js';

const MIB = 1024 * 1024;

function times<Item>(length: number, make: (index: number) => Item): Item[] {
  return Array.from({ length }, (_, index) => make(index));
}

function nested(depth: number): object {
  return depth === 0 ? { leaf: true } : { depth, next: nested(depth - 1) };
}

function shape(id: string, title: string, inFlight: number, make: (id: number) => unknown) {
  return sameForAll(`shape-${id}`, `${title} (${inFlight})`, submitting(echoing(inFlight, make)));
}

export const shapes: Group = {
  id: 'shapes',
  title: 'Shapes of data, each sent and returned (tasks in flight)',
  rows: [
    shape('unicode', '1,024 characters of non-ASCII text', 256, (id) => text(id, 'Żółć, ещё, 日本語 🙂 ', 1024)),
    shape('dates', '20 dates', 256, (id) => ({ id, dates: times(20, (day) => new Date(1.7e12 + id + day * 864e5)) })),
    shape('maps', 'a Map and a Set of 50', 256, (id) => ({
      id,
      map: new Map(times(50, (index) => [`key ${index}`, id + index])),
      set: new Set(times(50, (index) => id * index)),
    })),
    shape('deep', 'an object 100 deep', 256, (id) => ({ id, root: nested(100) })),
    shape('wide', 'an object of 1,000 keys', 64, (id) => ({
      id,
      ...Object.fromEntries(times(1000, (index) => [`field${index}`, id + index])),
    })),
    shape('unique-keys', '20 keys that differ from task to task', 256, (id) => ({
      id,
      ...Object.fromEntries(times(20, (index) => [`user-${id}-${index}`, index])),
    })),
    shape('numbers', 'an array of 1,000 fractions', 64, (id) => ({
      id,
      values: times(1000, (index) => id + index / 7),
    })),
    shape('typed', 'a Float64Array of 1,000', 64, (id) => ({
      id,
      values: new Float64Array(times(1000, (index) => id + index / 7)),
    })),
    {
      ...shape('buffers', '200 typed arrays of 500 bytes', 16, (id) => ({
        id,
        chunks: times(200, (index) => new Uint8Array(500).fill(id + index)),
      })),
      usualBest: 'poolifier (enableEvents: false, workerChoiceStrategy: ROUND_ROBIN)',
    },
    shape('vectors', '200 Float32Arrays of 3', 16, (id) => ({
      id,
      points: times(200, (index) => Float32Array.of(id, index, 0.5)),
    })),
    shape('paragraphs', '200 strings of 600 characters', 16, (id) => ({
      id,
      paragraphs: times(200, (index) => text(id + index, 'Some plain words. ', 600)),
    })),
    shape('bytes-200k', '200 KiB of bytes', 16, (id) => ({ id, bytes: new Uint8Array(200 * 1024).fill(id + 1) })),
    shape('text-1m', '1 MiB of text', 8, (id) => text(id, 'Some plain words. ', MIB)),
    shape('unicode-1m', '1,048,576 characters of non-ASCII text', 8, (id) => text(id, 'Żółć, ещё, 日本語 ', MIB)),
    shape('text-8m', '8 MiB of text', 4, (id) => text(id, 'Some plain words. ', 8 * MIB)),
    shape('bytes-1m', '1 MiB of bytes', 8, (id) => ({ id, bytes: new Uint8Array(MIB).fill(id + 1) })),
    shape('bytes-64m', '64 MiB of bytes', 2, (id) => ({ id, bytes: new Uint8Array(64 * MIB).fill(id + 1) })),
  ],
};
