// Every run, those that need a person first.

import { paintCard } from "./card.js";
import { find, fromTemplate, setAttribute, setText } from "./dom.js";

const GROUPS = ["attention", "live", "finished"];
const PAGE = 50; // finished runs drawn at a time

export class RunList {
  order = [];
  #rows = new Map();
  #limit = PAGE;

  constructor(onChange) {
    find("#more").addEventListener("click", () => {
      this.#limit += PAGE;
      onChange();
    });
  }

  // `cards` are in order. The chosen run is listed even if it lies past the fold.
  paint(cards, selected, now, filter) {
    const groups = GROUPS.map((group) => cards.filter((card) => card.group === group));
    const counts = groups.map((group) => group.length);
    groups[2] = groups[2].filter((card, place) => place < this.#limit || card.id === selected);
    const folded = counts[2] - groups[2].length;
    this.order = groups.flat().map((card) => card.id);
    const tabStop = this.order.includes(selected) ? selected : this.order[0];
    const focused = document.activeElement;
    const rows = new Map();
    groups.forEach((group, place) => {
      for (const card of group) {
        const row = this.#rows.get(card.id) ?? newRow(card.id);
        paintCard(row, card, now);
        setAttribute(row, "aria-current", card.id === selected);
        setAttribute(row, "tabindex", card.id === tabStop ? 0 : -1);
        rows.set(card.id, row);
      }
      const section = find(`[data-group=${GROUPS[place]}]`);
      section.hidden = !group.length;
      setText(find(".count", section), counts[place].toLocaleString());
      arrange(find(".rows", section), group.map((card) => rows.get(card.id)));
    });
    this.#rows = rows;
    // A row loses the focus when it moves to another group.
    if (focused !== document.activeElement) focused.focus({ preventScroll: true });
    find("#no-match").hidden = cards.length > 0 || !filter;
    find("#more").hidden = !folded;
    setText(find("#more"), `Show more (${folded.toLocaleString()} older)`);
  }

  focus(id) {
    this.#rows.get(id)?.focus({ preventScroll: true });
    this.reveal(id);
  }

  // Whether the run has a row.
  reveal(id) {
    this.#rows.get(id)?.scrollIntoView({ block: "nearest" });
    return this.#rows.has(id);
  }
}

// The twin of `in_order` in cards.py.
export function inOrder(cards) {
  const ended = (card) => (card.group === "finished" ? card.ended : 0);
  return cards.sort((a, b) => GROUPS.indexOf(a.group) - GROUPS.indexOf(b.group) || ended(b) - ended(a) || b.id - a.id);
}

function newRow(id) {
  const row = fromTemplate("row");
  row.href = `#${id}`;
  row.dataset.id = id;
  return row;
}

function arrange(parent, rows) {
  const wanted = new Set(rows);
  for (const row of [...parent.children]) if (!wanted.has(row)) row.remove();
  rows.forEach((row, place) => {
    if (parent.children[place] !== row) parent.insertBefore(row, parent.children[place] ?? null);
  });
}
