// Builds and updates elements. A string becomes a text node, never markup.

const nodesOf = (children) => children.flat(Infinity)
  .filter((child) => child || child === 0)
  .map((child) => (child instanceof Node ? child : new Text(child)));

// h makes an element. Attributes that are false or absent are left out, and a style
// is an object, because the page's policy refuses the attribute.
export function h(tag, attributes, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes ?? {})) {
    if (name === 'style') Object.assign(element.style, value);
    else if (name.startsWith('on')) element[name] = value;
    else if (value !== false && value != null) element.setAttribute(name, value === true ? '' : value);
  }
  element.append(...nodesOf(children));
  return element;
}

// patch makes an element's children look like these, keeping the nodes that it can,
// so that focus and selection survive. Nodes match by data-key, or else by position.
export function patch(parent, ...children) {
  const hadFocus = parent.contains(document.activeElement);
  reconcile(parent, nodesOf(children));
  if (hadFocus && !parent.contains(document.activeElement)) parent.closest('[tabindex]')?.focus({ preventScroll: true });
}

const identity = (node, i) => `${node.nodeName} ${node.dataset?.key ?? i}`;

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

function update(old, fresh) {
  if (old instanceof Text) {
    if (old.data !== fresh.data) old.data = fresh.data;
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
