import { inspect, isDeepStrictEqual } from 'node:util';

export interface Case<Input = unknown> {
  readonly input: Input;
  readonly expected: unknown;
}

/** A ring of inputs whose results all differ, so that a result delivered to the wrong caller is caught too. */
export class Cases<Input = unknown> {
  readonly all: readonly Case<Input>[];
  #position = 0;

  constructor(size: number, make: (id: number) => Case<Input>) {
    this.all = Array.from({ length: size }, (_, id) => make(id));
  }

  next(): Case<Input> {
    if (this.#position === this.all.length) this.#position = 0;
    return this.all[this.#position++]!;
  }

  take(count: number): Case<Input>[] {
    const taken: Case<Input>[] = [];
    while (taken.length < count) taken.push(this.next());
    return taken;
  }
}

/** Cheap enough for every timed result: a primitive is compared whole, an object by its `id`. */
export function check(result: unknown, expected: unknown): void {
  if (result === expected) return;
  const id = (expected as { id?: unknown } | undefined)?.id;
  if (id === undefined || id !== (result as { id?: unknown } | undefined)?.id) throw wrongResult(result, expected);
}

/** For results outside the timed part. */
export function checkDeeply(result: unknown, expected: unknown): void {
  if (!isDeepStrictEqual(result, expected)) throw wrongResult(result, expected);
}

function wrongResult(result: unknown, expected: unknown): Error {
  const show = (value: unknown) => inspect(value, { breakLength: Infinity, compact: true }).slice(0, 200);
  return new Error(`wrong result: expected ${show(expected)}, got ${show(result)}`);
}
