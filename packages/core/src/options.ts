// Checks that name the option, its value and what is allowed.

const MAX_SHOWN_LENGTH = 80;

function show(value: unknown): string {
  if (typeof value === 'string') return JSON.stringify(value.slice(0, MAX_SHOWN_LENGTH));
  if (typeof value === 'function') return `the function ${value.name || '(anonymous)'}`;
  if (Array.isArray(value)) return 'an array';
  if (value instanceof URL) return value.href;
  return typeof value === 'object' && value !== null ? 'an object' : String(value);
}

function optionError(errorClass: ErrorConstructor, message: string): Error {
  return Object.assign(new errorClass(message), { code: 'ERR_THREADWRIGHT_INVALID_OPTION' });
}

export function invalidOption(name: string, value: unknown, allowed: string): Error {
  return optionError(TypeError as ErrorConstructor, `${name} must be ${allowed}, but is ${show(value)}`);
}

export function outOfRange(name: string, value: unknown, allowed: string): Error {
  if (typeof value !== 'number') return invalidOption(name, value, allowed);
  return optionError(RangeError as ErrorConstructor, `${name} must be ${allowed}, but is ${value}`);
}

export function unknownOption(name: string, options: object, known: readonly string[]): Error {
  const value = show((options as Record<string, unknown>)[name]);
  return optionError(
    TypeError as ErrorConstructor,
    `Unknown option ${name} (${value}). The options are ${known.join(', ')}`,
  );
}

export function checkKeys(options: unknown, known: readonly string[]): void {
  if (typeof options !== 'object' || options === null) throw invalidOption('options', options, 'an object');
  for (const key of Object.keys(options)) if (!known.includes(key)) throw unknownOption(key, options, known);
}

/** What an option may be, in words that follow "must be", and the test for that. */
export type OptionRule = readonly [allowed: string, accepts: (value: unknown) => boolean];

/** Throws core's error for a wrong option, unless `rule` accepts the value. */
export function checkOption(name: string, value: unknown, [allowed, accepts]: OptionRule): void {
  if (!accepts(value)) throw invalidOption(name, value, allowed);
}

/** Refuses an option that has no rule, or breaks its rule. One that is undefined counts as left out. */
export function checkOptions<Options extends object>(options: Options, rules: Record<keyof Options, OptionRule>): void {
  checkKeys(options, Object.keys(rules));
  for (const [name, value] of Object.entries(options))
    if (value !== undefined) checkOption(name, value, rules[name as keyof Options]);
}

export function checkCount(name: string, value: number, least: number, most = Infinity): number {
  if ((Number.isInteger(value) || value === Infinity) && value >= least && value <= most) return value;
  throw outOfRange(name, value, `a whole number from ${least} ${most === Infinity ? 'up' : `to ${most}`}`);
}

export function checkDuration(name: string, value: number): number {
  if (typeof value === 'number' && value >= 0) return value;
  throw outOfRange(name, value, 'a number of milliseconds from 0 to Infinity');
}

export function checkBoolean(name: string, value: boolean): boolean {
  if (typeof value === 'boolean') return value;
  throw invalidOption(name, value, 'true or false');
}

export function checkMethods<Value>(name: string, value: Value, kind: string, methods: readonly string[]): Value {
  const members = (value ?? {}) as Record<string, unknown>;
  if (methods.every((method) => typeof members[method] === 'function')) return value;
  throw invalidOption(name, value, `${kind} (an object with ${methods.map((method) => `${method}()`).join(', ')})`);
}

export function checkSignal(signal: AbortSignal): AbortSignal {
  if (typeof signal?.addEventListener === 'function') return signal;
  throw invalidOption('signal', signal, 'an AbortSignal');
}
