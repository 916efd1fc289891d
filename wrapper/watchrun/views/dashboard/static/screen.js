// A terminal's rows, drawn from the emulator's spans. They are text, and can be selected.

import { element, fill } from "./dom.js";

const following = new WeakMap();

// The view keeps to the end of the text, unless the reader has scrolled away from it.
export function paintRows(root, rows) {
  if (!following.has(root)) {
    following.set(root, true);
    root.addEventListener("scroll", () => following.set(root, root.scrollHeight - root.scrollTop - root.clientHeight < 8));
    new ResizeObserver(() => follow(root)).observe(root);
  }
  if (!fill(root, rows, () => rows.flatMap((row, y) => [y ? "\n" : "", ...row.map(piece)]))) return;
  if (!rows.length) {
    root.replaceChildren();
    following.set(root, true);
  }
  const width = (row) => row.reduce((cells, { text, wide }) => cells + text.length * (wide ? 2 : 1), 0);
  root.style.setProperty("--columns", Math.max(1, ...rows.map(width)));
  follow(root);
}

function follow(root) {
  if (following.get(root)) root.scrollTop = root.scrollHeight;
}

const css = (colour, otherwise) => (typeof colour === "number" ? `var(--ansi-${colour})` : colour ?? otherwise);

function piece({ text, colour, background, attributes = [], wide, cursor }) {
  // A font's wide characters are seldom exactly two cells.
  const cells = wide ? text.match(/\P{M}[\p{M}\u200d]*/gu).map((cell) => element("span", "wide", cell)) : [text];
  const node = element("span", [...attributes, cursor ? "cursor" : ""].join(" ").trim(), ...cells);
  const reversed = attributes.includes("reverse");
  node.style.color = reversed ? css(background, "var(--paper)") : css(colour, "");
  node.style.backgroundColor = reversed ? css(colour, "var(--ink)") : css(background, "");
  return node;
}
