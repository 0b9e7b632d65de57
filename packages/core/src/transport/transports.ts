import { ensureStack } from '../platform/stack.js';
import type { Operations } from '../pool/operations.js';
import type { Endpoint, Peer, TransportParts } from './endpoint.js';
import type { InputStore } from './input-store.js';
import { WINDOW_HEADER_BYTES } from './layout.js';
import { MessageEndpoint } from './messages/message-endpoint.js';
import { MessageTransport } from './messages/message-transport.js';
import { BY_MESSAGE, type RecordMessage } from './protocol.js';
import { giveBackMemory } from './shared/reuse.js';
import { SharedEndpoint } from './shared/shared-endpoint.js';
import type { SharedPort } from './shared/shared-port.js';
import { SharedTransport } from './shared/shared-transport.js';
import type { ThreadTask } from './thread-task.js';
import { ANY_THREAD } from './window.js';
import type { Windows } from './windows.js';

/** The two transports as one. A pool may have threads of both kinds, which then claim from the same windows. */
export class Transports {
  readonly windows: Windows;
  private readonly inputs: InputStore;
  private readonly parts: TransportParts;
  private readonly shared: SharedTransport;
  private readonly messages: MessageTransport;

  constructor(parts: TransportParts, operations: Pick<Operations, 'change'>) {
    this.parts = parts;
    this.windows = parts.windows;
    this.inputs = parts.inputs;
    this.shared = new SharedTransport(parts, operations);
    this.messages = new MessageTransport(parts);
  }

  /** A thread that shares memory has a `port`. */
  add(peer: Peer, port: SharedPort | undefined): Endpoint {
    const endpoint =
      port === undefined ? new MessageEndpoint(peer, this.parts) : new SharedEndpoint(peer, port, this.parts);
    if (endpoint instanceof SharedEndpoint) this.shared.add(endpoint);
    else this.messages.add(endpoint);
    return endpoint;
  }

  /** Nothing more of the thread's is read. Returns the tasks that it may have begun, which are still in their windows. */
  remove(endpoint: Endpoint): ThreadTask[] {
    if (endpoint instanceof SharedEndpoint) this.shared.remove(endpoint);
    else this.messages.remove(endpoint as MessageEndpoint);
    this.review();
    return endpoint.tasks();
  }

  /** Call this when a thread's intake may have changed. */
  review(): void {
    this.shared.review();
    this.messages.review();
    this.messages.relieve();
  }

  publish(task: ThreadTask): boolean {
    if (this.inputs.share(task)) {
      task.header &= ~BY_MESSAGE;
      return this.windows.of(task).publish(task, ANY_THREAD);
    }
    task.header |= BY_MESSAGE;
    return this.shared.publishByMessage(task);
  }

  withdraw(task: ThreadTask): boolean {
    const window = this.windows.of(task);
    const freesPage = this.inputs.holdsScarcePage(task);
    if (freesPage) ensureStack();
    if (window.withdraw(task)) {
      if (freesPage) this.inputs.unshare(task);
      return true;
    }
    if (this.messages.endpoints.some(({ offered }) => offered.includes(task))) {
      ensureStack();
      this.messages.recall();
      return window.withdraw(task);
    }
    // A thread that has claimed it cannot begin without its input.
    const isUnsent =
      (task.header & BY_MESSAGE) !== 0 && task.delivery === 'unsent' && window.claimantOf(task) !== undefined;
    if (isUnsent) window.remove(task);
    return isUnsent;
  }

  /** Call this outside an operation. True if tasks are out, or if more are likely before the next call. */
  dispatch(): boolean {
    const { shared, messages } = this;
    const { size } = this.windows;
    const hasShared = shared.endpoints.length > 0;
    if (size === 0) shared.rest();
    else if (hasShared) shared.dispatch(size);
    if (size > 0 && messages.endpoints.length > 0) messages.dispatch(size, !hasShared);
    return size > 0 || shared.expectsMore;
  }

  hasRecords(): boolean {
    return this.shared.collector.hasRecords();
  }

  collect(): void {
    this.shared.collector.collect(Infinity);
  }

  /** For what a thread without shared memory sends in place of writing it. */
  receive(endpoint: Endpoint, message: RecordMessage | { readonly type: 'recalled' }): void {
    if (message.type === 'record') (endpoint as MessageEndpoint).receive(message);
    else (endpoint as MessageEndpoint).recalled();
    this.messages.relieve();
  }

  /** Call this now and then while tasks are out, in case one waits for a thread that is busy with something else. */
  unstick(): void {
    this.shared.unstick();
    this.messages.relieve();
  }

  /** Call this when no task has been out for a while, so that the pool can be collected. */
  release(): void {
    this.shared.release();
  }

  /** The memory is used again only if no thread can still touch it. */
  close(hasNoThreads: boolean): void {
    this.release();
    this.inputs.close();
    if (hasNoThreads) giveBackMemory(this.windows.common.words.buffer, WINDOW_HEADER_BYTES);
  }
}
