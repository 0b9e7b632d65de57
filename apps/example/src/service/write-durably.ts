import { open, rename, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';

/** The file appears whole or not at all, and is on the disk once this resolves. */
export async function writeDurably(path: string, text: string): Promise<void> {
  const draft = `${path}.${process.pid}.part`;
  await writeFile(draft, text, { flush: true });
  await rename(draft, path);
  // The new name is part of the folder, which Windows has no way to flush.
  if (process.platform === 'win32') return;
  const folder = await open(dirname(path));
  await folder.sync().finally(() => folder.close());
}
