import { createRequire } from 'node:module';

// `import` of CommonJS would first scan the whole file for its exports.
const { Piscina } = createRequire(import.meta.url)('./piscina.cjs');

export default Piscina;
export { Piscina };
export const {
  ArrayTaskQueue,
  FixedQueue,
  isWorkerThread,
  move,
  queueOptionsSymbol,
  transferableSymbol,
  valueSymbol,
  version,
  workerData,
} = Piscina;
