export interface Branch<Self> {
  parent: Self | undefined;
  left: Self | undefined;
  right: Self | undefined;
  /** Random, and never above the parent's, which keeps the expected depth logarithmic for any order of arrival. */
  readonly weight: number;
}

export function randomWeight(): number {
  // A small integer is stored in the node itself, where a fraction would be boxed.
  return Math.floor(Math.random() * 2 ** 30);
}

/** Keeps a binary search tree balanced. The caller does the searching: no change to the tree compares anything. */
export class Treap<Node extends Branch<Node>> {
  root: Node | undefined;

  /** Hangs the node on the empty side of `parent` where a search for it ended. */
  attach(node: Node, parent: Node | undefined, onLeft: boolean): void {
    this.#hang(node, parent, onLeft);
    while (node.parent !== undefined && node.weight > node.parent.weight) this.#rotateUp(node);
  }

  /** Does nothing for a node that is not in the tree. */
  detach(node: Node): void {
    if (node.parent === undefined && node !== this.root) return;
    while (node.left !== undefined && node.right !== undefined) {
      this.#rotateUp(node.left.weight > node.right.weight ? node.left : node.right);
    }
    this.#hang(node.left ?? node.right, node.parent, node.parent?.left === node);
    node.parent = undefined;
  }

  #rotateUp(node: Node): void {
    const parent = node.parent!;
    const wasLeft = parent.left === node;
    this.#hang(node, parent.parent, parent.parent?.left === parent);
    this.#hang(wasLeft ? node.right : node.left, parent, wasLeft);
    this.#hang(parent, node, !wasLeft);
  }

  #hang(child: Node | undefined, parent: Node | undefined, onLeft: boolean): void {
    if (child !== undefined) child.parent = parent;
    if (parent === undefined) this.root = child;
    else if (onLeft) parent.left = child;
    else parent.right = child;
  }
}
