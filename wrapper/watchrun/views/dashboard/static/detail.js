// One run: its verdict, timeline, screen, evidence and events.

import { paintCard } from "./card.js";
import { element, find, setAttribute, setText } from "./dom.js";
import { duration, timeOfDay } from "./format.js";
import { subscribe } from "./server.js";
import { paintTimeline } from "./timeline.js";

const SETTLE_MS = 80; // holding an arrow key opens no stream for the rows that it passes
const BLANK = { screen: [], events: [], timeline: null, gate_output: [], last_kill: [] };
const EVENT_TONES = {
  stalled: "bad", gate_failed: "bad", gave_up: "bad",
  needs_input: "asking", needs_review: "asking",
  recovered: "good", gate_passed: "good", approved: "good",
};

export class Detail {
  #root = find("#detail");
  #span = "5m";
  #id = null;
  #following = "";
  #evidence = "";
  #stream;
  #opening;

  constructor(onChange) {
    const buttons = [...find("#spans").children];
    for (const button of buttons) {
      button.addEventListener("click", () => {
        this.#span = button.dataset.span;
        for (const other of buttons) setAttribute(other, "aria-pressed", other === button);
        onChange();
      });
    }
  }

  paint(card, now, link) {
    this.#root.hidden = !card;
    this.#follow(card?.id ?? null);
    if (!card) return;
    paintCard(this.#root, card, now);
    setText(find("#facts"), facts(card, now));
    const note = card.ended !== null ? "as it ended" : link === "live" ? "live" : "not updating";
    setText(find("#screen-note"), note);
    this.#root.classList.toggle("frozen", card.ended === null && link !== "live");
    const evidence = JSON.stringify(card.evidence);
    if (evidence !== this.#evidence) paintEvidence(card.evidence);
    this.#evidence = evidence;
  }

  // A browser allows six connections to a server, so a hidden tab gives this one back.
  #follow(id) {
    const wanted = id === null || document.hidden ? "" : `${id} ${this.#span}`;
    if (id !== this.#id) {
      paintParts(BLANK);
      this.#root.classList.add("loading");
      this.#root.scrollTop = 0;
    }
    this.#id = id;
    if (wanted === this.#following) return;
    this.#following = wanted;
    this.#stream?.close();
    clearTimeout(this.#opening);
    if (!wanted) return;
    this.#opening = setTimeout(() => {
      this.#stream = subscribe(`/api/runs/${id}/stream`, { span: this.#span }, (parts) => {
        this.#root.classList.remove("loading");
        paintParts(parts);
      });
    }, SETTLE_MS);
  }
}

function facts({ id, started, ended, attempt, generation, pid, cwd }, now) {
  const length = ended === null ? `up ${duration(now - started)}` : `ran ${duration(ended - started)}`;
  return [`run ${id}`, length, `attempt ${attempt}`, `generation ${generation}`, pid && `pid ${pid}`, cwd]
    .filter(Boolean)
    .join("  ·  ");
}

function paintParts(parts) {
  if (parts.screen) paintScreen(parts.screen);
  if (parts.events) paintEvents(parts.events);
  if (parts.gate_output) paintExcerpt(find("#gate-output"), parts.gate_output);
  if (parts.last_kill) paintExcerpt(find("#last-kill"), parts.last_kill);
  if ("timeline" in parts) paintTimeline(find("#timeline"), parts.timeline);
}

function paintScreen(lines) {
  const screen = find("#screen");
  const following = screen.scrollHeight - screen.scrollTop - screen.clientHeight < 8;
  setText(screen, lines.join("\n"));
  if (following) screen.scrollTop = screen.scrollHeight;
}

function paintExcerpt(root, lines) {
  root.hidden = !lines.length;
  setText(find("pre", root), lines.join("\n"));
}

function paintEvidence(evidence) {
  const items = evidence.map(({ source, standing, detail }) =>
    element("li", "", element("span", "of", source), element("span", `standing ${standing}`, standing), element("span", "", detail)));
  fill(find("#evidence"), items, "There is no current evidence.");
}

function paintEvents(events) {
  const items = events.map(({ time, kind, message }) => {
    const when = element("time", "", timeOfDay(new Date(time)));
    when.title = time;
    const what = element("span", "kind", kind.replaceAll("_", " "));
    if (Object.hasOwn(EVENT_TONES, kind)) what.dataset.tone = EVENT_TONES[kind];
    return element("li", "", when, element("span", "", what, " ", message === kind ? "" : message));
  });
  fill(find("#events"), items, "Nothing has happened yet.");
}

function fill(list, items, otherwise) {
  list.replaceChildren(...(items.length ? items : [element("li", "none", otherwise)]));
}
