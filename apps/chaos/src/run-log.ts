import { openSync, readFileSync, writeSync } from 'node:fs';

// Each run appends its id to one file. That works in a thread and in a process, survives their death, and depends on
// nothing that the pool reports.

export function openRunLog(path: string): (id: number) => void {
  const file = openSync(path, 'a');
  const word = new Int32Array(1);
  return (id) => {
    word[0] = id;
    writeSync(file, word);
  };
}

export function readRunLog(path: string): Int32Array {
  return new Int32Array(new Uint8Array(readFileSync(path)).buffer);
}
