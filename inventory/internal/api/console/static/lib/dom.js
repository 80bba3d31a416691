// Builds and updates elements. A string becomes a text node, never markup.

/** @type {(child: Child) => Node[]} */
function nodesOf(child) {
  if (Array.isArray(child)) return child.flatMap(nodesOf);
  if (child instanceof Node) return [child];
  return child || child === 0 ? [new Text(String(child))] : [];
}

// part returns an element of index.html.
/** @param {string} selector */
export const part = (selector) => /** @type {HTMLElement} */ (document.querySelector(selector));

// h makes an element. Attributes that are false or absent are left out, and a style
// is an object, because the page's policy refuses the attribute.
/** @type {<Tag extends keyof HTMLElementTagNameMap>(tag: Tag, attributes?: Attributes | null, ...children: Child[]) => HTMLElementTagNameMap[Tag]} */
export function h(tag, attributes, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes ?? {})) {
    if (name === 'style') Object.assign(element.style, value);
    else if (name.startsWith('on')) Object.assign(element, { [name]: value });
    else if (value !== false && value != null) element.setAttribute(name, value === true ? '' : String(value));
  }
  element.append(...nodesOf(children));
  return element;
}

// patch makes an element's children look like these, keeping the nodes that it can,
// so that focus and selection survive. Nodes match by data-key, or else by position.
/** @type {(parent: Element, ...children: Child[]) => void} */
export function patch(parent, ...children) {
  const hadFocus = parent.contains(document.activeElement);
  reconcile(parent, nodesOf(children));
  const around = parent.closest('[tabindex]');
  if (hadFocus && !parent.contains(document.activeElement) && around instanceof HTMLElement) around.focus({ preventScroll: true });
}

/** @type {(node: Node, i: number) => string} */
const identity = (node, i) => `${node.nodeName} ${(node instanceof HTMLElement && node.dataset.key) || i}`;

/** @type {(parent: Element, wanted: Node[]) => void} */
function reconcile(parent, wanted) {
  const present = new Map([...parent.childNodes].map((node, i) => [identity(node, i), node]));
  const nodes = wanted.map((node, i) => {
    const id = identity(node, i);
    const old = present.get(id);
    present.delete(id);
    return old ? update(old, node) : node;
  });
  // Removing comes first, because a node that is moved loses focus.
  present.forEach((node) => node.remove());
  nodes.forEach((node, i) => {
    if (parent.childNodes[i] !== node) parent.insertBefore(node, parent.childNodes[i] ?? null);
  });
}

/** @type {(old: Node, fresh: Node) => Node} */
function update(old, fresh) {
  if (!(old instanceof HTMLElement && fresh instanceof HTMLElement)) {
    if (old.nodeValue !== fresh.nodeValue) old.nodeValue = fresh.nodeValue;
    return old;
  }
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (value === old.getAttribute(name)) continue;
    if (value === null) old.removeAttribute(name);
    else if (name === 'style') old.style.cssText = value;
    else old.setAttribute(name, value);
  }
  old.onclick = fresh.onclick;
  reconcile(old, [...fresh.childNodes]);
  return old;
}
