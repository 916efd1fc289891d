// The run's report: what `watchrun report` prints. It runs git, so it is read only when shown.

import { element, find, forceText, setAttribute } from "./dom.js";
import { dateAndTime } from "./format.js";
import { get } from "./server.js";

const HEADINGS = { h1: "h3", h2: "h4" };
const TAGS = new Set(["p", "ul", "li", "pre", "code", "strong", "table", "thead", "tbody", "tr", "th", "td"]);

export class Report {
  #buttons = [...find("#views").children];
  #wanted = false;
  #shown = "";

  constructor(onChange) {
    for (const button of this.#buttons) {
      button.addEventListener("click", () => {
        this.#wanted = button.dataset.view === "report";
        this.#shown = "";
        onChange();
      });
    }
  }

  paint(card, online) {
    for (const button of this.#buttons) setAttribute(button, "aria-pressed", (button.dataset.view === "report") === this.#wanted);
    find("#detail").classList.toggle("reporting", this.#wanted);
    const subject = card && this.#wanted ? [card.id, card.generation, card.ended, card.gate, online].join() : "";
    if (subject === this.#shown) return;
    const sameRun = this.#shown.startsWith(`${card?.id},`);
    this.#shown = subject;
    if (!sameRun) show([], online ? "Reading…" : "Not loaded.");
    if (subject && online) this.#load(card, subject);
  }

  async #load({ id, ended }, subject) {
    const found = await get(id, "outline");
    if (subject !== this.#shown) return;
    if (!Array.isArray(found)) show([], `Not loaded. ${found.message}`);
    else show(found, ended === null ? `As of ${dateAndTime(new Date())}. Press Report again for a newer one.` : "");
  }
}

function show(nodes, note) {
  find("#report > div").replaceChildren(...nodes.map(draw));
  forceText(find("#report .note"), note);
}

function draw(node) {
  if (typeof node === "string") return node;
  const [tag, children] = node;
  return element(HEADINGS[tag] ?? (TAGS.has(tag) ? tag : "span"), "", ...children.map(draw));
}
