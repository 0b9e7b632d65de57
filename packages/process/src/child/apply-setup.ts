import { setDepth } from '../nesting.js';
import { type ChildSetup, STARTED_BY } from '../setup.js';

function setWorkerData(serialized: string): void {
  // These modules are loaded here so that other children start without them.
  const reader = new (process.getBuiltinModule('node:v8').Deserializer)(Buffer.from(serialized, 'base64'));
  reader.readHeader();
  Object.assign(process.getBuiltinModule('node:worker_threads'), { workerData: reader.readValue() });
  process.getBuiltinModule('node:module').syncBuiltinESMExports();
}

export function applySetup({ depth, argv, cwd, workerData }: ChildSetup): void {
  delete process.env[STARTED_BY];
  setDepth(depth);
  process.argv = [process.execPath, ...argv];
  if (cwd !== undefined) process.chdir(cwd);
  if (workerData !== undefined) setWorkerData(workerData);
}
