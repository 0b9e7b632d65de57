import { encode, encodeThrown, type PackedValue, pack, packThrown, unpack } from '../../values/index.js';
import type { Endpoint, Peer, TransportParts } from '../endpoint.js';
import {
  ASLEEP,
  AWAKE,
  IN_CALL,
  KIND_MASK,
  LATEST_RUN,
  LATEST_START,
  RECORD_HEADER_BYTES,
  RECORDS,
  REPLIES,
  SLEEP_STATE,
  VALUE_ON_PORT,
} from '../layout.js';
import { hasValue, isError, WANTS_INPUT } from '../protocol.js';
import type { ThreadTask } from '../thread-task.js';
import { RecordReader } from './record-reader.js';
import { RecordWriter } from './record-writer.js';
import type { SharedPort } from './shared-port.js';

/** The owner's end of the transport to a thread that shares memory. */
export class SharedEndpoint implements Endpoint {
  readonly peer: Peer;
  readonly port: SharedPort;
  readonly records: RecordReader;
  /** The size of the value last read. */
  valueBytes = 0;
  /** How long the task of the record last read had run, or 0 if that was a request. */
  taskMs = 0;
  hasSlotWindow = false;
  /** The tasks reserved for it, which may have ended since. A task itself would keep its result alive. */
  private reservedRunIds: number[] = [];
  private readonly parts: TransportParts;
  private readonly doubles: Float64Array;
  private replies: RecordWriter | undefined = undefined;
  private isReplying = false;

  constructor(peer: Peer, port: SharedPort, parts: TransportParts) {
    this.peer = peer;
    this.port = port;
    this.parts = parts;
    this.records = new RecordReader(port.words.buffer, RECORDS);
    this.doubles = new Float64Array(port.words.buffer);
  }

  get sleepState(): number {
    return Atomics.load(this.port.words, SLEEP_STATE);
  }

  /** The tasks that are reserved for it and that it has yet to claim. */
  reservations(): ThreadTask[] {
    const { windows } = this.parts;
    const tasks = this.reservedRunIds
      .flatMap((runId) => windows.find(runId, this.peer.slot) ?? [])
      .filter((task) => windows.of(task).isReserved(task));
    this.reservedRunIds = tasks.map(({ runId }) => runId);
    return tasks;
  }

  /** Whether it has fewer tasks than `places`, counting those that are reserved for it. */
  isFree(places = 1): boolean {
    return (this.reservedRunIds.length > 0 ? this.reservations().length : 0) + this.tasks().length < places;
  }

  /** For a thread with no task: false if it may be busy with a timer or a socket of the user's, as one that stands by may. */
  isListening(): boolean {
    const state = this.sleepState;
    return state === AWAKE || (state === ASLEEP && (this.peer.thread.isWaiting?.() ?? false));
  }

  tasks(): ThreadTask[] {
    return this.parts.windows.claimedBy(this.peer);
  }

  startedAt(task: ThreadTask): number | undefined {
    return Atomics.load(this.port.words, LATEST_RUN) === task.runId
      ? this.doubles[LATEST_START] || undefined
      : undefined;
  }

  isInCall(task: ThreadTask): boolean {
    return Atomics.load(this.port.words, IN_CALL) === 1 && this.startedAt(task) !== undefined;
  }

  hasEnded(): boolean {
    return false;
  }

  reply(request: number, kind: number, value: unknown): void {
    this.replies ??= new RecordWriter(this.port.words.buffer, REPLIES);
    const { replies } = this;
    let written: number | PackedValue | undefined;
    // A getter in one reply can lead to another.
    if (this.isReplying || !replies.hasRoom(1))
      written = hasValue(kind) ? (isError(kind) ? packThrown : pack)(value) : undefined;
    else written = hasValue(kind) ? this.encodeReply(replies, kind, value) : replies.valueStart;
    if (typeof written !== 'number') {
      this.peer.send({ type: 'reply', request, kind, value: written }, written?.transfer);
      return;
    }
    replies.commit(kind, request, 0, 0, 0, written);
    this.port.wake();
  }

  /** Sends a task that has just been published for this thread alone. */
  sendTask(task: ThreadTask, type: 'assign' | 'reserve'): void {
    const { inputs, windows } = this.parts;
    const { ticket } = task;
    if (type === 'reserve') this.reservedRunIds.push(task.runId);
    try {
      inputs.send(task, type === 'reserve' || this.parts.keepsInputs(), (input, moved) =>
        this.peer.send({ type, ticket, input }, moved),
      );
    } catch (error) {
      windows.of(task).remove(task);
      this.peer.unsendable(task, error);
    }
  }

  /** Handles the first unread record. True if another is known to follow. */
  readRecord(): boolean {
    const { records, peer } = this;
    const flags = records.kind;
    this.port.catchUp(flags);
    const { startedAt, endedAt } = records;
    const kind = flags & KIND_MASK;
    const task = this.parts.windows.find(records.id, peer.slot);
    let value: unknown;
    let isReadable = true;
    this.valueBytes = records.bytes - RECORD_HEADER_BYTES;
    this.taskMs = endedAt - startedAt;
    try {
      if ((flags & VALUE_ON_PORT) !== 0) value = this.valueFromPort();
      else if (hasValue(kind)) value = records.value();
    } catch (error) {
      value = error;
      isReadable = false;
    }
    const hasMore = records.advance();
    if (kind === WANTS_INPUT) this.sendInput(task);
    else if (isReadable) peer.record(kind, task, value, this.valueBytes, startedAt, endedAt);
    else peer.unreadable(kind, task, value, startedAt, endedAt);
    return hasMore;
  }

  private valueFromPort(): unknown {
    const packed = this.port.takeValue();
    this.valueBytes = packed.size;
    return unpack(packed);
  }

  private encodeReply(replies: RecordWriter, kind: number, value: unknown): number | PackedValue {
    const limit = replies.valueLimit();
    this.isReplying = true;
    try {
      return (isError(kind) ? encodeThrown : encode)(value, replies.memory, replies.valueStart, limit);
    } finally {
      this.isReplying = false;
    }
  }

  /** The thread waits for an answer, also if the task has been withdrawn. One that is leaving is given no more work. */
  private sendInput(task: ThreadTask | undefined): void {
    const { peer, parts } = this;
    if (task !== undefined && peer.intake === 'closed') parts.windows.reopen([task]);
    else if (task !== undefined) {
      try {
        parts.inputs.send(task, parts.keepsInputs(), (input, moved) => peer.send({ type: 'input', input }, moved));
        return;
      } catch (error) {
        parts.windows.of(task).remove(task);
        peer.unsendable(task, error);
      }
    }
    peer.send({ type: 'input', input: undefined });
  }
}
