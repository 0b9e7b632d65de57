import { hash } from 'node:crypto';
import { z } from 'zod';

const Order = z.object({
  id: z.int().nonnegative(),
  customer: z.object({ name: z.string().min(1), email: z.email(), country: z.string().length(2) }),
  placedAt: z.iso.datetime(),
  paid: z.boolean(),
  items: z
    .array(z.object({ sku: z.string(), title: z.string(), quantity: z.int().positive(), price: z.number().positive() }))
    .min(1),
});

export type Verdict = { id: number; sha256: string } | { problem: string };

export function checkOrder(line: string): Verdict {
  const { data, error } = Order.safeParse(JSON.parse(line));
  return data ? { id: data.id, sha256: hash('sha256', line) } : { problem: error.issues[0]!.message };
}
