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

function unknownOption(name: string, value: unknown, known: readonly string[]): Error {
  return optionError(
    TypeError as ErrorConstructor,
    `Unknown option ${name} (${show(value)}). The options are ${known.join(', ')}`,
  );
}

/**
 * What an option may be, in words that follow "must be", and the test for that. A number that breaks a `'range'` rule is
 * a RangeError. Every other fault is a TypeError.
 */
export type OptionRule = readonly [allowed: string, accepts: (value: unknown) => boolean, kind?: 'range'];

const isObject = (value: unknown): boolean => typeof value === 'object' && value !== null;

function numberRule(allowed: string, accepts: (value: number) => boolean): OptionRule {
  return [allowed, (value) => typeof value === 'number' && accepts(value), 'range'];
}

/** The rules that many options share. */
export const optionRules = {
  anything: ['anything', () => true] as OptionRule,
  boolean: ['true or false', (value) => typeof value === 'boolean'] as OptionRule,
  string: ['a string', (value) => typeof value === 'string'] as OptionRule,
  function: ['a function', (value) => typeof value === 'function'] as OptionRule,
  object: ['an object', isObject] as OptionRule,
  array: ['an array', Array.isArray] as OptionRule,
  signal: ['an AbortSignal', (value) => typeof Object(value).addEventListener === 'function'] as OptionRule,
  duration: numberRule('a number of milliseconds from 0 to Infinity', (value) => value >= 0),
  /** A whole number, or `Infinity` where there is no `most`. */
  count: (least: number, most = Infinity): OptionRule =>
    numberRule(
      `a whole number from ${least} ${most === Infinity ? 'up' : `to ${most}`}`,
      (value) => (Number.isInteger(value) || value === Infinity) && value >= least && value <= most,
    ),
  oneOf: (...values: readonly unknown[]): OptionRule => [
    `one of ${values.join(', ')}`,
    (value) => values.includes(value),
  ],
  /** `kind` names the interface, as in "a WorkQueue". */
  withMethods: (kind: string, ...methods: readonly string[]): OptionRule => [
    `${kind} (an object with ${methods.map((method) => `${method}()`).join(', ')})`,
    (value) => methods.every((method) => typeof Object(value)[method] === 'function'),
  ],
} as const;

/** Returns `value` if `rule` accepts it, and otherwise throws core's error for a wrong option. */
export function checkOption<Value>(name: string, value: Value, rule: OptionRule): Value {
  if (rule[1](value)) return value;
  throw (rule[2] === 'range' ? outOfRange : invalidOption)(name, value, rule[0]);
}

/** Refuses an option that has no rule, or breaks its rule. One that is undefined counts as left out. */
export function checkOptions<Options extends object>(options: Options, rules: Record<keyof Options, OptionRule>): void {
  checkOption('options', options, optionRules.object);
  for (const name in options) {
    const value = options[name];
    if (Object.hasOwn(rules, name)) {
      if (value !== undefined) checkOption(name, value, rules[name]);
    } else if (Object.hasOwn(options, name)) throw unknownOption(name, value, Object.keys(rules));
  }
}
