/** A word of shared memory, or a port, whose value is its messages with a line for each. */
class Cell {
  /** Bit sets of the actors that have been seen to use it. */
  readers = 0;
  writers = 0;
  value = 0;

  constructor(name) {
    this.name = name;
  }
}

/** All that the actors share. Each step changes it atomically, and can be undone. */
export class World {
  cells = new Map();
  /** Those that two actors write. What any other holds follows from the history of its one writer. */
  contended = [];
  /** Goes up whenever an actor is first seen to read or to write a cell that another uses. */
  sharingCount = 0;
  log = [];

  cell(name) {
    if (!this.cells.has(name)) this.cells.set(name, new Cell(name));
    return this.cells.get(name);
  }

  /** What can come of a step now. None if it has to wait, and several if it takes the next of several events. */
  choices(step) {
    if (step.kind !== 'event') return ONLY_CHOICE;
    return [...step.ports.filter(({ value }) => value), ...step.ownEvents];
  }

  /** Whether no other actor can tell when this step is taken, so that there is no need to try another order. */
  isPrivate(actor, { kind, cell }) {
    if (kind === 'load') return (cell.writers & ~actor.bit) === 0;
    return WRITES.has(kind) && ((cell.readers | cell.writers) & ~actor.bit) === 0;
  }

  /** Returns what the actor learns from the step. */
  take(actor, { kind, cell, value, expected }, choice) {
    if (kind === 'event') return typeof choice === 'string' ? choice : `${choice.name}\n${this.shift(actor, choice)}`;
    if (kind === 'receive') return this.shift(actor, cell);
    if (kind === 'store') return this.write(actor, cell, value);
    if (kind === 'post') return this.write(actor, cell, `${cell.value || ''}${value}\n`);
    if (kind === 'notify') {
      for (const port of value) this.write(actor, port, 'woken\n');
      return;
    }
    if (kind === 'exit') {
      this.write(actor, actor.isDead, 1);
      return this.take(actor, { kind: 'post', cell: this.cell(`from ${actor.name}`), value: `{"exitCode":${value}}` });
    }
    const before = cell.value;
    this.note(actor, cell, 'readers');
    if (kind === 'add') this.write(actor, cell, before + value);
    else if (kind === 'exchange' || (kind === 'compareExchange' && before === expected)) this.write(actor, cell, value);
    // A wait's `value` is the port on which it is woken, and only a later `notify` counts.
    else if (kind === 'wait' && before === expected) this.write(actor, value, 0);
    return before;
  }

  shift(actor, port) {
    if (!port.value) return undefined;
    const end = port.value.indexOf('\n');
    const message = port.value.slice(0, end);
    this.write(actor, port, port.value.slice(end + 1) || 0);
    return message;
  }

  write(actor, cell, value) {
    this.note(actor, cell, 'writers');
    this.log.push(cell, cell.value);
    cell.value = value;
  }

  undoTo(length) {
    const { log } = this;
    while (log.length > length) {
      const value = log.pop();
      log.pop().value = value;
    }
  }

  forgetSharing() {
    this.contended = [];
    for (const cell of this.cells.values()) cell.readers = cell.writers = 0;
  }

  note({ bit }, cell, role) {
    if ((cell[role] & bit) !== 0) return;
    if (((cell.readers | cell.writers) & ~bit) !== 0) this.sharingCount++;
    if (role === 'writers' && cell.writers !== 0 && !this.contended.includes(cell)) this.contended.push(cell);
    cell[role] |= bit;
  }
}

const WRITES = new Set(['store', 'add', 'exchange', 'compareExchange']);
const ONLY_CHOICE = [undefined];
