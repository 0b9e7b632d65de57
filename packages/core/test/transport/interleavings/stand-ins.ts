import { current } from './execution.js';

// What stands in for Node, and for the codec, so that each access to what is shared becomes a step.

const MIB = 1024 * 1024;

const toText = (value) => JSON.stringify([value], (_, item) => (item === Infinity ? '∞' : item));

function fromText(text) {
  return JSON.parse(text, (_, item) =>
    item === '∞' ? Infinity : item?.inbox ? new Port(item.inbox, item.outbox) : item,
  )[0];
}

export class Port {
  constructor(inbox, outbox) {
    this.inbox = inbox;
    this.outbox = outbox;
  }

  on(_event, listener) {
    current.listeners.set(this.inbox, (text) => listener(text.startsWith('[') ? fromText(text) : JSON.parse(text)));
    return this;
  }

  post(message) {
    current.step('post', this.outbox, toText(message));
  }

  take() {
    const text = current.step('receive', this.inbox);
    return text && fromText(text);
  }

  close() {
    current.listeners.delete(this.inbox);
  }

  ref() {}
  unref() {}
}

export const ports = {
  MessageChannel: class {
    constructor() {
      const name = `port ${++current.nameCount}`;
      this.port1 = new Port(`${name} up`, `${name} down`);
      this.port2 = new Port(`${name} down`, `${name} up`);
    }
  },
  postMessage: (port, message) => port.post(message),
  takeMessage: (port) => port.take(),
};

/** The first buffer that the owner makes, `buffer 1`, is the common window. */
function newBuffer(byteLength) {
  return { sharedName: `buffer ${++current.nameCount}`, byteLength };
}

export const reuse = { takeMemory: newBuffer, giveBackMemory() {} };

const wordAt = (buffer, byteOffset) => `${buffer.sharedName} word ${byteOffset / 4}`;

function viewClass(Native) {
  const handler = {
    get: (view, key) => view[key] ?? current.step('load', view.nameOf(key)),
    set: (view, key, value) => current.step('store', view.nameOf(key), value) ?? true,
  };
  return new Proxy(Native, {
    construct(_, [buffer, ...rest]) {
      if (buffer?.sharedName === undefined) return new Native(buffer, ...rest);
      return new Proxy({ buffer, nameOf: (index) => wordAt(buffer, index * Native.BYTES_PER_ELEMENT) }, handler);
    },
  });
}

/** Returns the port on which the waiter is woken, or undefined if the word has changed. */
function beginWait(view, index, expected, how) {
  const port = `${view.nameOf(index)} ${how}`;
  return current.step('wait', view.nameOf(index), current.world.cell(port), expected) === expected ? port : undefined;
}

const access = (kind) => (view, index, value) => current.step(kind, view.nameOf(index), value);

export const globals = {
  Int32Array: viewClass(Int32Array),
  Float64Array: viewClass(Float64Array),
  SharedArrayBuffer: new Proxy(SharedArrayBuffer, { construct: (_, [byteLength]) => newBuffer(byteLength) }),
  Atomics: {
    load: access('load'),
    store: access('store'),
    add: access('add'),
    exchange: access('exchange'),
    compareExchange: (view, index, expected, value) =>
      current.step('compareExchange', view.nameOf(index), value, expected),
    notify(view, index) {
      const name = view.nameOf(index);
      current.step('notify', name, [current.world.cell(`${name} wait`), current.world.cell(`${name} waitAsync`)]);
    },
    wait(view, index, expected, timeoutMs) {
      const port = beginWait(view, index, expected, 'wait');
      if (port === undefined) return 'not-equal';
      return current.block(port, timeoutMs) ? 'ok' : 'timed-out';
    },
    waitAsync(view, index, expected) {
      const port = beginWait(view, index, expected, 'waitAsync');
      if (port === undefined) return { async: false, value: 'not-equal' };
      const { listeners } = current;
      // biome-ignore lint/suspicious/noThenProperty: it stands in for a promise, so that what the callback throws is seen
      return { async: true, value: { then: (woken) => listeners.set(port, () => listeners.delete(port) && woken()) } };
    },
  },
};

const now = () => current.time;
const setTimer = (callback, delayMs) => current.setTimer(callback, delayMs);

export const timers = {
  setTimeout: setTimer,
  clearTimeout: (timer) => timer?.cancel(),
  setImmediate: (callback) => current.immediates.push(callback),
  nextTick: (callback) => current.ticks.push(callback),
  // The watchdog is a safety net.
  setInterval: () => ({ ref() {}, unref() {} }),
  clearInterval() {},
  machineTime: now,
};

export function soon(callback) {
  const execution = current;
  queueMicrotask(() => execution.guard(callback));
}

export const clock = (TimeSlice) => ({
  systemClock: { now, setTimer },
  clockOrigin: () => 0,
  get timeSlice() {
    current.timeSlice ??= new TimeSlice(now);
    return current.timeSlice;
  },
});

export const host = {
  // With one core nobody spins. A spin only repeats the look that is taken before each wait.
  availableParallelism: () => 1,
  ProcessListeners: class {
    add() {}
    delete() {}
  },
};

export const threadProcess = {
  DeathWatch: class {
    unlessStranded = (body) => body();
  },
};

/** A value takes `bytes` if it says so, and cannot go through shared memory if it is `special`. */
function pack(value) {
  return { bytes: toText(value), attachments: value?.special && [], size: value?.bytes ?? 8 };
}

/** The start of a value, and each whole MiB inside it, so that writing over any large part of it shows. */
function wordsOf({ buffer }, start, size) {
  const words = [wordAt(buffer, start)];
  for (let offset = (Math.floor(start / MIB) + 1) * MIB; offset < start + size; offset += MIB)
    words.push(wordAt(buffer, offset));
  return words;
}

function encode(value, memory, start, limit) {
  const packed = pack(value);
  if (packed.attachments !== undefined || start + packed.size > limit) return packed;
  for (const word of wordsOf(memory, start, packed.size)) current.step('store', word, packed.bytes);
  return start + packed.size;
}

const snapshot = ({ buffer }, start) => current.step('load', wordAt(buffer, start));

function decode(memory, start) {
  const text = snapshot(memory, start);
  const value = fromText(text);
  for (const word of wordsOf(memory, start, pack(value).size).slice(1))
    if (current.step('load', word) !== text) throw new Error('A value was overwritten');
  return value;
}

const describe = ({ name, message }) => ({ name, message });

export const values = {
  Memory: class {
    constructor(buffer) {
      this.buffer = buffer;
    }
  },
  encode,
  decode,
  pack,
  snapshot,
  unpack: ({ bytes }) => fromText(bytes),
  packThrown: (error) => pack(describe(error)),
  encodeThrown: (error, ...where) => encode(describe(error), ...where),
  sendOwned: (_value, _transfer, send) => send(),
};
