import { once } from 'node:events';
import { open } from 'node:fs/promises';
import { MessageChannel, markAsUntransferable } from 'node:worker_threads';
import { expect, test } from 'vitest';
import { decode, encode, Memory, pack, takeOwnership } from '../../src/values';
import { send, thrownBy } from './support';

const MiB = 1 << 20;

function transferred(value, transfer) {
  const packed = pack(value, transfer);
  takeOwnership(packed, transfer);
  return send(packed);
}

test('a small buffer is copied inline, and detached only on acceptance', () => {
  const memory = new Memory(new SharedArrayBuffer(256));
  const bytes = new Uint8Array([1, 2, 3]);
  expect(encode({ bytes }, memory, 0, 256, [bytes.buffer])).toBeTypeOf('number');
  expect(bytes.length).toBe(3);
  takeOwnership(undefined, [bytes.buffer]);
  expect(bytes.length).toBe(0);
  expect(decode(memory, 0)).toEqual({ bytes: new Uint8Array([1, 2, 3]) });
});

test('a large buffer moves with its views, and is not copied', () => {
  const buffer = new ArrayBuffer(MiB);
  const unused = new ArrayBuffer(MiB);
  const sent = { floats: new Float64Array(buffer, 8, 2), data: Buffer.from(buffer, 100, 3) };
  const packed = pack(sent, [buffer, unused]);
  expect(packed.attachments[0] === buffer && buffer.byteLength === MiB).toBe(true);
  expect(packed.size).toBe(MiB + packed.bytes.length);
  sent.data.write('abc');
  takeOwnership(packed, [buffer, unused]);
  expect([buffer.byteLength, unused.byteLength]).toEqual([0, 0]);
  const { floats, data } = send(packed);
  expect([data.toString(), floats.byteOffset, floats.length, floats.buffer === data.buffer]).toEqual([
    'abc',
    8,
    2,
    true,
  ]);
});

test('the pool behind small Buffers is never detached', () => {
  const pooled = Buffer.from('pooled');
  expect(pooled.buffer.byteLength).toBeGreaterThan(pooled.length);
  const received = transferred(pooled, [pooled.buffer]);
  expect([received.toString(), received.buffer.byteLength, pooled.toString()]).toEqual(['pooled', 6, 'pooled']);
});

test('other buffers that Node does not let go are copied at acceptance', () => {
  const marked = new ArrayBuffer(MiB);
  markAsUntransferable(marked);
  for (const buffer of [marked, new WebAssembly.Memory({ initial: 16 }).buffer]) {
    const bytes = new Uint8Array(buffer).fill(1);
    const packed = pack(bytes, [buffer]);
    takeOwnership(packed, [buffer]);
    bytes.fill(2);
    expect([bytes.length, send(packed)[0]]).toEqual([MiB, 1]);
  }
});

test('a port moves with the messages that wait in it', async () => {
  const { port1, port2 } = new MessageChannel();
  port1.postMessage('early');
  expect(() => pack({ port2 })).toThrow('a MessagePort at .port2 cannot be copied: it must be listed in transfer');
  const { port } = transferred({ port: port2 }, [port2]);
  expect(await once(port, 'message')).toEqual(['early']);
  expect(() => pack(null, [port2])).toThrow('a MessagePort at transfer[0] cannot be transferred');
  port.close();
});

test('a web stream moves, and a refused submission leaves it usable', async () => {
  const stream = new ReadableStream({
    start(controller) {
      controller.enqueue('chunk');
      controller.close();
    },
  });
  pack(stream, [stream]);
  expect(stream.locked).toBe(false);
  const [received] = transferred([stream], [stream]);
  expect(() => pack(stream, [stream])).toThrow('locked');
  const chunks = [];
  for await (const chunk of received) chunks.push(chunk);
  expect(chunks).toEqual(['chunk']);
});

test('a file handle moves', async () => {
  const handle = await open(import.meta.filename);
  const received = transferred({ handle }, [handle]).handle;
  expect(await received.readFile('utf8')).toContain('a file handle moves');
  await received.close();
  expect(() => pack(handle, [handle])).toThrow('cannot be transferred');
});

test('a bad list is refused, and nothing on it is detached', () => {
  const good = new ArrayBuffer(8);
  const detached = new ArrayBuffer(8);
  takeOwnership(undefined, [detached]);
  for (const [item, reason] of [
    [good, 'an ArrayBuffer at transfer[1] cannot be transferred: it is listed twice'],
    [detached, 'already detached'],
    [new Uint8Array(1), 'list its .buffer instead'],
    [new SharedArrayBuffer(1), 'needs no transfer'],
    [new Blob([]), 'only an ArrayBuffer'],
    [{}, 'only an ArrayBuffer'],
    [null, 'only an ArrayBuffer'],
  ]) {
    const error = thrownBy(() => pack(good, [good, item]));
    expect([error.name, error.code]).toEqual(['DataCloneError', 'ERR_THREADWRIGHT_UNCOPYABLE']);
    expect(error.message).toContain(reason);
  }
  expect(() => pack(good, good)).toThrow('transfer must be an array');
  expect(good.byteLength).toBe(8);
});

test.each(['Piscina', 'Tinypool'])("a wrapper from %s's move, whose copy would be empty, is refused", (library) => {
  const value = Symbol.for(`${library}.valueOf`);
  class Wrapper {
    #bytes = new ArrayBuffer(8);
    get [value]() {
      return this.#bytes;
    }
  }
  expect(() => pack(new Wrapper())).toThrow(/move\(\) cannot be copied: use context.transfer/);
  expect(() => pack({ body: { [value]: new ArrayBuffer(8) } })).toThrow(/move\(\) at .body cannot be copied/);
});
