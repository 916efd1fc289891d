// The run's report and its diff. They run git, so each is read only when it is shown.

import { drawDiff } from "./diff.js";
import { element, find, forceText, setAttribute } from "./dom.js";
import { dateAndTime } from "./format.js";
import { get } from "./server.js";

const HEADINGS = { h1: "h3", h2: "h4" };
const TAGS = new Set(["p", "ul", "li", "pre", "code", "strong"]);

export class Report {
  #buttons = [...find("#views").children];
  #report = new Reading("#report", "outline", (nodes) => [nodes.map(draw), ""]);
  #diff = new Reading("#diff", "diff", drawDiff);

  constructor(onChoice) {
    for (const button of this.#buttons) {
      button.addEventListener("click", () => {
        this.#report.forget();
        this.#diff.forget();
        onChoice(button.dataset.view);
      });
    }
  }

  paint(card, view, online) {
    for (const button of this.#buttons) setAttribute(button, "aria-pressed", button.dataset.view === view);
    const deciding = Boolean(card?.awaits_decision);
    const withDiff = view === "diff" || (view === "overview" && deciding);
    setAttribute(find("#detail"), "data-view", view);
    find("#detail").classList.toggle("deciding", deciding);
    find("#diff").hidden = !withDiff;
    this.#report.paint(view === "report" && card, online);
    this.#diff.paint(withDiff && card, online);
  }
}

// A panel that is read anew when its run has moved on. `draw` gives its nodes and its note.
class Reading {
  #shown = "";
  #root;
  #part;
  #draw;

  constructor(selector, part, draw) {
    this.#root = find(selector);
    this.#part = part;
    this.#draw = draw;
  }

  forget() {
    this.#shown = "";
  }

  paint(card, online) {
    const subject = card ? [card.id, card.generation, card.ended, card.gate, online].join() : "";
    if (subject === this.#shown) return;
    const sameRun = this.#shown.startsWith(`${card?.id},`);
    this.#shown = subject;
    if (!sameRun) this.#show([], online ? "Reading…" : "Not loaded.");
    if (subject && online) this.#load(card, subject);
  }

  async #load({ id, ended, zone }, subject) {
    const found = await get(id, this.#part);
    if (subject !== this.#shown) return;
    if (found.done === false) return this.#show([], `Not loaded. ${found.message}`);
    const [nodes, note] = this.#draw(found);
    const asOf = ended === null ? `As of ${dateAndTime(Date.now() / 1000, zone.offset)}. Press its tab again for a newer one.` : "";
    this.#show(nodes, `${note} ${asOf}`.trim());
  }

  #show(nodes, note) {
    find(":scope > div", this.#root).replaceChildren(...nodes);
    forceText(find(".note", this.#root), note);
  }
}

function draw(node) {
  if (typeof node === "string") return node;
  const [tag, children] = node;
  return element(HEADINGS[tag] ?? (TAGS.has(tag) ? tag : "span"), "", ...children.map(draw));
}
