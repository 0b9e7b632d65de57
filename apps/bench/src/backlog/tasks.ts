export interface Sum {
  readonly a: number;
  readonly b: number;
  readonly sum: number;
}

/** A stored task's result goes nowhere, so it checks its own input. */
export function checkSum({ a, b, sum }: Sum): void {
  if (a + b !== sum) throw new Error(`${a} + ${b} arrived with the sum ${sum}`);
}
