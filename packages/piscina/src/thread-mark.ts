/** On the global object of each thread that this package has started. */
export const THREAD_MARK = Symbol.for('threadwright.piscina.thread');
