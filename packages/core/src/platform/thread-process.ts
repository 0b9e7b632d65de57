// What a thread asks of its `process`.

/** Node defines these for evaluated scripts, and they would make an ES module take itself for CommonJS. */
export function removeScriptGlobals(): void {
  for (const name of ['require', 'module', 'exports', '__filename', '__dirname'])
    Reflect.deleteProperty(globalThis, name);
}

/** Tells the thread when it is about to die. */
export class DeathWatch {
  /** The `uncaughtException` listeners that are not the task module's: this one's own, preloads' and plugins'. */
  private readonly bystanders = new Set<unknown>();

  constructor(exiting: () => void, threw: (error: unknown) => void) {
    process.on('exit', exiting);
    process.on('uncaughtException', (error) => {
      // With a listener of its own, the task module has taken charge of these, as it could in any Node program.
      if (process.listeners('uncaughtException').every((listener) => this.bystanders.has(listener))) threw(error);
    });
    for (const listener of process.listeners('uncaughtException')) this.bystanders.add(listener);
  }

  /** The listeners that `body` adds only look on. */
  async asBystander(body: () => Promise<void>): Promise<void> {
    const earlier = process.listeners('uncaughtException');
    await body();
    for (const listener of process.listeners('uncaughtException'))
      if (!earlier.includes(listener)) this.bystanders.add(listener);
  }

  /** Calls `ranDry` if the event loop has nothing left while `body` is unsettled. */
  async unlessStranded<Result>(body: () => Promise<Result>, ranDry: () => void): Promise<Result> {
    process.on('beforeExit', ranDry);
    try {
      return await body();
    } finally {
      process.off('beforeExit', ranDry);
    }
  }
}
