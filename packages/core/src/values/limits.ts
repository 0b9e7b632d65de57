/** The most bytes that one value may copy. Shared memory and large transferred buffers are not copied. */
export const MAX_VALUE_BYTES = 2 ** 31 - 1;

/** The most objects, arrays, maps, sets and errors that may lie inside one another. */
export const MAX_VALUE_DEPTH = 100_000;

/** The most distinct objects in one value: as many as a V8 Map, which tracks them, can hold. */
export const MAX_VALUE_OBJECTS = 2 ** 24;
