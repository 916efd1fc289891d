// The only ways that text gets into the page. Neither parses markup.

export const find = (selector, root = document) => root.querySelector(selector);

export function element(tag, className = "", ...children) {
  const node = document.createElement(tag);
  node.className = className;
  node.append(...children);
  return node;
}

// Writing the same text again would cost a layout, and the reader's selection.
export function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

export function setAttribute(node, name, value) {
  if (node.getAttribute(name) !== String(value)) node.setAttribute(name, value);
}

export const fromTemplate = (id) => find(`#${id}`).content.firstElementChild.cloneNode(true);
