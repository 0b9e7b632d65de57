import { readFileSync, writeFileSync } from 'node:fs';
import type { Job } from '@threadwright/example/files/tasks';
import { minify_sync } from 'terser';

export function minifyFile({ source, target }: Job): void {
  writeFileSync(target, minify_sync(readFileSync(source, 'utf8'), { module: true }).code!);
}
