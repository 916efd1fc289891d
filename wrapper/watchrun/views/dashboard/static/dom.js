// The only ways that text gets into the page. None parses markup.

export const find = (selector, root = document) => root.querySelector(selector);

export function element(tag, className = "", ...children) {
  const node = document.createElement(tag);
  node.className = className;
  node.append(...children);
  return node;
}

let pressed = null; // where a selection may be about to start
addEventListener("mousedown", ({ target }) => (pressed = target));
for (const type of ["mouseup", "dragend", "contextmenu", "blur"]) addEventListener(type, () => (pressed = null));

// Changing a node would end the reader's selection, so it waits until that is let go.
export function isHeld(node) {
  const selection = getSelection();
  return node.contains(pressed) || (!selection.isCollapsed && selection.containsNode(node, true));
}

export function letGo() {
  pressed = null;
  if (!getSelection().isCollapsed) getSelection().removeAllRanges();
}

// For what must be current even while it is selected: a verdict's label, a question.
export function forceText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

// Whether `node` is to change now. One that has to wait for a selection is marked as held.
function mayChange(node, outdated) {
  const held = outdated && isHeld(node);
  node.toggleAttribute("data-held", held && !getSelection().isCollapsed);
  return outdated && !held;
}

// Takes the marks off, and says whether there were any. The next paint marks what is still held.
export function forgetHeld() {
  const marked = document.querySelectorAll("[data-held]");
  for (const node of marked) node.removeAttribute("data-held");
  return marked.length > 0;
}

export function setText(node, text) {
  if (mayChange(node, node.textContent !== text)) node.textContent = text;
}

const sources = new WeakMap();

// Gives `node` the children that `draw` makes, unless it has those of this `source` already.
export function fill(node, source, draw) {
  if (!mayChange(node, !sources.has(node) || sources.get(node) !== source)) return false;
  sources.set(node, source);
  node.replaceChildren(...draw(source));
  return true;
}

export function setAttribute(node, name, value) {
  if (node.getAttribute(name) !== String(value)) node.setAttribute(name, value);
}

export const fromTemplate = (id) => find(`#${id}`).content.firstElementChild.cloneNode(true);
