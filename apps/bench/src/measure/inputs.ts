// Imports nothing, so that a cold program can use it.

/** Text as it comes from a file or a socket: flat, not the rope that concatenation makes. */
export function text(id: number, phrase: string, length: number): string {
  return Buffer.from(`${id} `.padEnd(length, phrase)).toString();
}

export function order(id: number, itemCount = 12): object {
  return {
    id,
    customer: { name: `Customer ${id}`, email: `customer${id}@example.com`, country: 'NL' },
    placedAt: '2025-03-14T09:26:53.589Z',
    paid: id % 2 === 0,
    items: Array.from({ length: itemCount }, (_, line) => ({
      sku: `SKU-${id}-${line}`,
      title: `Article number ${line}`,
      quantity: 1 + ((id + line) % 5),
      price: 4.99 + line * 1.25,
    })),
  };
}

export function page(id: number): object {
  return { id, path: `docs/page-${id}.md`, draft: id % 2 === 0, source: text(id, 'Some plain words. ', 1800) };
}

export function chunk(id: number): object {
  return { id, takenAt: new Date(1.7e12 + id), samples: new Uint8Array(4096).fill(id) };
}
