// Reads the records of format version 1, which stores still hold. Nothing writes them any more.

import { types } from 'node:util';
import { Deserializer } from 'node:v8';
import { type ErrorRecord, errorFromRecord } from '@threadwright/core';
import type { Payload } from './payload.js';

/** A value with its nesting taken out. Each object in it is one node, in which `[index]` stands for any other object. */
type Graph = [
  root: unknown,
  nodes: object[],
  /** The indices of the nodes that are an `ErrorRecord`. */
  errors: number[],
  /** The indices of the nodes that are the bytes of a Buffer. */
  buffers: number[],
];

type Body = [graph: Graph, priority: number | null | undefined, timeoutMs: number | null | undefined];

const JSON_START = '['.charCodeAt(0);
const V8_VERSION_OFFSET = 1;

/** `body` is a `Body`, either in JSON or in V8's serialization format. */
export function readVersion1(body: Buffer): Payload {
  const [graph, priority, timeoutMs]: Body = body[0] === JSON_START ? JSON.parse(body.toString()) : readV8(body);
  return { input: unflatten(graph), priority: priority ?? undefined, timeoutMs: timeoutMs ?? undefined };
}

function readV8(body: Buffer): Body {
  const bytes = Buffer.from(body);
  // Node 27 writes V8's version 16, which older Nodes refuse. It differs from 15 only for buffers of 4 GiB or more.
  if (bytes[V8_VERSION_OFFSET] === 16) bytes[V8_VERSION_OFFSET] = 15;
  const deserializer = new Deserializer(bytes);
  deserializer.readHeader();
  return deserializer.readValue();
}

/** Links the nodes in place. All exist before the first link is made, so cycles need no care. */
function unflatten([root, nodes, errors, buffers]: Graph): unknown {
  const follow = (part: unknown): unknown => (Array.isArray(part) ? nodes[part[0]] : part);
  for (const index of buffers) nodes[index] = Buffer.from(nodes[index] as ArrayBuffer);
  for (const index of errors) nodes[index] = errorFromRecord(nodes[index] as ErrorRecord);

  for (const node of nodes) {
    if (types.isMap(node)) {
      const entries = [...node];
      node.clear();
      for (const [key, part] of entries) node.set(follow(key), follow(part));
    } else if (types.isSet(node)) {
      const members = [...node];
      node.clear();
      for (const member of members) node.add(follow(member));
    } else if (!ArrayBuffer.isView(node) && !types.isStringObject(node)) {
      const fields = node as Record<string, unknown>;
      for (const key of Object.getOwnPropertyNames(node))
        if (Array.isArray(fields[key])) fields[key] = follow(fields[key]);
    }
  }
  return follow(root);
}
