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

  // `choose` is given the ids that will be shown, and returns the one to mark.
  paint(cards, filter, now, choose) {
    const words = filter.toLowerCase().split(/\s+/).filter(Boolean);
    const found = cards.filter((card) => matches(card, words)).sort((a, b) => b.id - a.id);
    const groups = GROUPS.map((group) => found.filter((card) => card.group === group));
    const counts = groups.map((group) => group.length);
    const folded = groups[2].splice(this.#limit).length;
    this.order = groups.flat().map((card) => card.id);
    const selected = choose(this.order);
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
    find("#no-match").hidden = found.length > 0;
    find("#more").hidden = !folded;
    setText(find("#more"), `Show more (${folded.toLocaleString()} older)`);
  }

  focus(id) {
    const row = this.#rows.get(id);
    row?.focus({ preventScroll: true });
    row?.scrollIntoView({ block: "nearest" });
  }
}

function matches({ name, command, label, state }, words) {
  if (!words.length) return true;
  const text = `${name} ${command} ${label} ${state}`.toLowerCase();
  return words.every((word) => text.includes(word));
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
