import type { Graph } from './flatten.js';

/** Roughly in characters. Past this, V8's serializer makes up for what it costs to create. */
const MAX_SIZE = 1_024;
const PART_SIZE = 8;

/** True if JSON gives back exactly this part. An array is a reference to a node. */
export function isExactInJson(part: unknown): boolean {
  if (typeof part === 'number') return Number.isFinite(part) && !Object.is(part, -0);
  return typeof part === 'string' || typeof part === 'boolean' || typeof part === 'object';
}

/** True if the graph is small, and JSON gives it back exactly. */
export function fitsJson([root, nodes, errors]: Graph): boolean {
  let size = 0;
  const fits = (part: unknown, key = ''): boolean => {
    size += PART_SIZE + key.length + (typeof part === 'string' ? part.length : 0);
    return size <= MAX_SIZE && isExactInJson(part);
  };
  const nodeFits = (node: object): boolean => {
    if (Array.isArray(node)) {
      // Unlike `every`, this visits the holes.
      for (const part of node) if (!fits(part)) return false;
      return Object.keys(node).length === node.length;
    }
    return (
      Object.getPrototypeOf(node) === Object.prototype &&
      Object.keys(node).every((key) => fits(node[key as keyof object], key))
    );
  };
  // Some libraries put a toJSON on Array.prototype or Object.prototype.
  return errors.length === 0 && !('toJSON' in nodes) && fits(root) && nodes.every(nodeFits);
}
