import { Piscina } from './piscina.js';

export default Piscina;
export { ArrayTaskQueue, FixedQueue, Piscina, type PiscinaTask, type TaskQueue } from './piscina.js';
export declare const isWorkerThread: boolean;
export declare const move: typeof Piscina.move;
export declare const queueOptionsSymbol: typeof Piscina.queueOptionsSymbol;
export declare const transferableSymbol: typeof Piscina.transferableSymbol;
export declare const valueSymbol: typeof Piscina.valueSymbol;
export declare const version: string;
export declare const workerData: typeof Piscina.workerData;
