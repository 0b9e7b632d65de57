const CODE = 'ERR_THREADWRIGHT_BUFFER_OVERFLOW';

/** A source emitted more than `mapOnPool` could hold. */
export class BufferOverflowError extends Error {
  override readonly name = 'BufferOverflowError';
  readonly code = CODE;

  /** Goes by code, so that it holds between the `import` and `require` copies of this package. */
  static override [Symbol.hasInstance](value: unknown): boolean {
    return (value as { code?: unknown } | undefined)?.code === CODE;
  }

  constructor(poolName: string, bufferSize: number) {
    super(
      `The source is too fast for pool ${poolName}: its buffer of ${bufferSize} values is full. ` +
        'Raise bufferSize, slow the source, or set overflow to drop values.',
    );
  }
}
