// What the owner asks of the process and the machine that it runs on.
export { availableParallelism } from 'node:os';

export type OutputStream = 'stdout' | 'stderr';

export function outputStream(name: OutputStream): NodeJS.WriteStream {
  return process[name];
}

export function warn(message: string, code: string, detail: string): void {
  process.emitWarning(message, { type: 'ThreadwrightWarning', code, detail });
}

/** Makes the process exit with 1, unless it already has a code that says that it failed. */
export function markProcessFailed(): void {
  process.exitCode ||= 1;
}

/** Items that are each told of an event of the process. It listens only while it has some. */
export class ProcessListeners<Item> {
  private readonly items = new Set<Item>();
  private readonly event: 'beforeExit' | 'exit';
  private readonly tellAll: () => void;

  constructor(event: 'beforeExit' | 'exit', tell: (item: Item) => void) {
    this.event = event;
    this.tellAll = () => this.items.forEach(tell);
  }

  add(item: Item): void {
    if (this.items.size === 0) (process as NodeJS.EventEmitter).on(this.event, this.tellAll);
    this.items.add(item);
  }

  delete(item: Item): void {
    if (this.items.delete(item) && this.items.size === 0) process.off(this.event, this.tellAll);
  }
}
