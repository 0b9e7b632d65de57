/** Does what old libraries, fake timers and test sandboxes do. */
export function replaceBuiltIns() {
  Object.defineProperty(Array.prototype, 'toJSON', { value: Array.prototype.toString, configurable: true });
  globalThis.Date = class FakeDate extends Date {
    constructor() {
      super(0);
    }
  };
  delete globalThis.structuredClone;
}
