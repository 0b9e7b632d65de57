import { type ErrorRecord, errorFromRecord } from '@threadwright/core';
import { type Graph, isLeaf } from './flatten.js';

/** Undoes `flatten`, in place: it makes every node first and then links them, so cycles need no care. */
export function unflatten([root, nodes, errors, buffers]: Graph): unknown {
  const follow = (part: unknown): unknown => (Array.isArray(part) ? nodes[part[0]] : part);
  for (const index of buffers) nodes[index] = Buffer.from(nodes[index] as ArrayBuffer);
  for (const index of errors) nodes[index] = errorFromRecord(nodes[index] as ErrorRecord);

  for (const node of nodes) {
    if (node instanceof Map) {
      const entries = [...node];
      node.clear();
      for (const [key, part] of entries) node.set(follow(key), follow(part));
    } else if (node instanceof Set) {
      const members = [...node];
      node.clear();
      for (const member of members) node.add(follow(member));
    } else if (Object.getPrototypeOf(node) === Object.prototype || !isLeaf(node)) {
      const fields = node as Record<string, unknown>;
      for (const key of Object.getOwnPropertyNames(node))
        if (Array.isArray(fields[key])) fields[key] = follow(fields[key]);
    }
  }
  return follow(root);
}
