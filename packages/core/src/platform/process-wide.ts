/** State that the `import` and `require` copies of core share, kept on the global object. */
export function processWide<State>(name: string, make: () => State): State {
  const key = Symbol.for(`threadwright.${name}`);
  if (!(key in globalThis)) Object.defineProperty(globalThis, key, { value: make() });
  return Reflect.get(globalThis, key);
}
