export type Child = Node | string;

export function byId<Kind extends HTMLElement>(id: string): Kind {
  return document.getElementById(id) as Kind;
}

/** All that the page draws is built with this, where a string is always text and never markup. */
export function element(tag: string, className: string, ...children: Child[]): HTMLElement {
  const made = document.createElement(tag);
  if (className !== '') made.className = className;
  made.append(...children);
  return made;
}

/** Sets `data-` attributes. By its `key`, `patch` knows an element again wherever it is among its siblings. */
export function withData(made: HTMLElement, data: Record<string, string | number>): HTMLElement {
  Object.assign(made.dataset, data);
  return made;
}

/** Listens on the container, since its buttons come and go. */
export function onButton(container: HTMLElement, listener: (data: DOMStringMap) => void): void {
  container.onclick = ({ target }) => {
    const button = (target as Element).closest('button');
    if (button) listener(button.dataset);
  };
}

const identityOf = (node: Node): string => `${node.nodeName} ${(node as HTMLElement).dataset?.key}`;

function update(node: Node, model: Node): void {
  if (!(node instanceof Element && model instanceof Element)) {
    if (node.nodeValue !== model.nodeValue) node.nodeValue = model.nodeValue;
    return;
  }
  for (const name of node.getAttributeNames()) if (!model.hasAttribute(name)) node.removeAttribute(name);
  for (const { name, value } of model.attributes) if (node.getAttribute(name) !== value) node.setAttribute(name, value);
  patch(node, ...model.childNodes);
}

/** Like `replaceChildren`, but it keeps the nodes that are still wanted, and with them focus, selected text and clicks. */
export function patch(parent: Element, ...children: Child[]): void {
  const unused = [...parent.childNodes];
  const wanted = children.map((child) => {
    const model = typeof child === 'string' ? document.createTextNode(child) : child;
    const at = unused.findIndex((node) => identityOf(node) === identityOf(model));
    if (at < 0) return model;
    const node = unused.splice(at, 1)[0]!;
    update(node, model);
    return node;
  });
  for (const node of unused) node.remove();
  wanted.forEach((node, at) => {
    if (parent.childNodes[at] !== node) parent.insertBefore(node, parent.childNodes[at] ?? null);
  });
}
