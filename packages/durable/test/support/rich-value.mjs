/** One of everything that can be stored. The samples in fixtures/ hold this value, so it must not change. */
export function richValue() {
  const error = Object.assign(new TypeError('outer', { cause: new RangeError('inner') }), {
    code: 'E_RICH',
    bytes: Buffer.from('e'),
  });
  error.stack = 'TypeError: outer';
  error.cause.stack = 'RangeError: inner';
  const shared = { shared: true };
  const value = {
    primitives: [undefined, null, true, -0, Number.NaN, -Infinity, 1.5, 2n ** 70n, '', 'é😀', '\ud800'],
    holes: Object.assign(new Array(3), { 1: 'middle', extra: 'property' }),
    own: JSON.parse('{"__proto__": {"a": 1}}'),
    boxed: [Object(1), Object('s'), Object(false)],
    date: new Date(86_400_000),
    pattern: /a.b/gisu,
    map: new Map([[shared, new Set([shared, 1])]]),
    shared,
    buffer: Buffer.from('bytes'),
    views: [new Float64Array([1, 2, 3]).subarray(1), new DataView(new ArrayBuffer(4), 1), new BigInt64Array([-1n])],
    error,
  };
  value.cycle = value;
  return value;
}
