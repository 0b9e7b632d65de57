import type { TaskContext } from '@threadwright/core';
import type * as tasks from './tasks.js';

export interface Callbacks {
  lookup(id: number): Promise<string>;
}

export async function render(page: string, context: TaskContext<Callbacks, { done: number }, typeof tasks>) {
  const user = await context.call('lookup', 7);
  context.progress({ done: 1 });
  return `${user} ${await context.submit('measure', page)}`;
}

export async function depth(levels: number, context: TaskContext<Callbacks, never, typeof tasks>): Promise<number> {
  return levels === 0 ? 0 : 1 + (await context.submit('depth', levels - 1));
}

export const measure = (text: string) => text.length;

export const add = (first: number, second: number) => first + second;

export async function* lines(path: string) {
  yield path;
}

export function* ticks() {
  yield 1;
}

export const version = '1';
