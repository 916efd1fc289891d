// One run: its verdict, screen, timeline, evidence and events.

import { paintCard } from "./card.js";
import { element, fill, find, forceText, letGo, setAttribute, setText } from "./dom.js";
import { asWritten, duration, foreignZone } from "./format.js";
import { paintRows } from "./screen.js";
import { linkTo, subscribe } from "./server.js";
import { drawTimeline } from "./timeline.js";

const SETTLE_MS = 80; // holding an arrow key opens no stream for the rows that it passes
const NOTHING = [];

export class Detail {
  parts = null; // until they have loaded
  current = false; // whether they are being kept up to date
  #root = find("#detail");
  #span = "5m";
  #id = null;
  #following = "";
  #stream;
  #opening;
  #onChange;

  constructor(onChange) {
    this.#onChange = onChange;
    const buttons = [...find("#spans").children];
    for (const button of buttons) {
      button.addEventListener("click", () => {
        this.#span = button.dataset.span;
        for (const other of buttons) setAttribute(other, "aria-pressed", other === button);
        onChange();
      });
    }
  }

  paint(card, now, fleet) {
    this.#root.hidden = !card;
    this.#follow(card?.id ?? null, fleet);
    if (!card) return;
    paintCard(this.#root, card, now);
    setText(find("#facts"), facts(card, now));
    fill(find("#remarks"), card.remarks.join("\n"), () => card.remarks.map((remark) => element("li", "", remark)));
    this.#root.classList.toggle("loading", !this.parts && fleet.link === "live");
    this.#root.classList.toggle("frozen", card.ended === null && fleet.link !== "live");
    this.#paintScreen(card);
    this.#paintGate(card);
    const { evidence, events, timeline, last_kill: kept = NOTHING } = this.parts ?? {};
    fillList(find("#evidence"), card.outdated && evidence ? NOTHING : evidence, finding, "There is no current evidence.");
    fillList(find("#events"), events, (event) => entry(event, foreignZone(card.zone, card.ended ?? now)), "Nothing has happened yet.");
    fill(find("#timeline"), timeline, () => (timeline ? drawTimeline(timeline, card.zone, now) : [none("p", timeline, "Nothing is recorded yet.")]));
    find("#last-kill").hidden = !kept.length;
    setText(find("#last-kill pre"), kept.join("\n"));
  }

  #paintScreen({ ended, ending, has_screen: seen }) {
    const screen = find("#screen");
    paintRows(screen, this.parts?.screen ?? NOTHING);
    const blank = seen ? "The screen is blank." : "watchrun cannot see the screen of a process that it adopted.";
    setAttribute(screen, "data-blank", this.parts ? blank : "Not loaded.");
    screen.classList.toggle("ended", ended !== null);
    let note = this.current ? "live" : "not updating";
    if (!this.parts) note = "not loaded";
    else if (!seen) note = "";
    else if (screen.hasAttribute("data-held")) note = "held while you select";
    else if (ended !== null && this.parts.is_final) note = ending === "ended" ? "as it ended" : "as last seen";
    forceText(find("#screen-note"), note);
  }

  #paintGate({ id, gate, gate_command: command }) {
    const root = find("#gate-output");
    const { end = NOTHING, lines = 0, failure = NOTHING, failure_at: line } = this.parts?.gate ?? {};
    root.hidden = !end.length && !(command && gate === "running");
    setAttribute(root, "data-gate", failure.length ? "failed" : gate);
    forceText(find(".note", root), gate === "running" ? "running" : "");
    setText(find("code", root), command);
    for (const caption of root.querySelectorAll("h4")) caption.hidden = !failure.length;
    setText(find("h4", root), failure.length ? `Its first failure, on line ${line.toLocaleString()}` : "");
    setText(find("#first-failure"), failure.join("\n"));
    paintRows(find("#gate-end"), end);
    const whole = find("a", root);
    whole.hidden = lines < 2;
    setAttribute(whole, "href", linkTo(id, "gate"));
    forceText(whole, `Open the log of its ${lines.toLocaleString()} lines`);
  }

  // A hidden tab follows nothing. A stream that died in silence is replaced with the fleet's.
  #follow(id, { link, connections }) {
    const wanted = id === null || document.hidden || link !== "live" ? "" : `${id} ${this.#span} ${connections}`;
    if (id !== this.#id) {
      letGo();
      this.parts = null;
      this.#root.scrollTop = 0;
    }
    this.#id = id;
    if (wanted === this.#following) return;
    this.#following = wanted;
    this.current = false;
    this.#stream?.close();
    clearTimeout(this.#opening);
    if (!wanted) return;
    const take = (parts) => {
      this.current = Boolean(parts);
      if (parts) this.parts = { ...this.parts, ...parts };
      this.#onChange();
    };
    this.#opening = setTimeout(() => {
      this.#stream = subscribe(`api/runs/${id}/stream`, { span: this.#span }, take, () => take(null));
    }, SETTLE_MS);
  }
}

function facts({ id, started, ended, attempt, generation, pid, cwd, outdated, zone }, now) {
  const length = ended === null ? `up ${duration(now - started)}` : `ran ${duration(ended - started)}`;
  const foreign = foreignZone(zone, ended ?? now);
  return [`run ${id}`, !outdated && length, `attempt ${attempt}`, `generation ${generation}`, pid && `pid ${pid}`, cwd, foreign && `times in ${foreign}`]
    .filter(Boolean)
    .join("  ·  ");
}

function finding({ source, standing, detail }) {
  return [element("span", "of", source), element("span", `standing ${standing}`, standing), element("span", "", detail)];
}

function entry({ time, word, tone, message }, zone) {
  const when = element("time", "", `${asWritten(time)} ${zone}`.trim());
  when.dateTime = time;
  const what = element("span", "kind", word);
  if (tone) what.dataset.tone = tone;
  return [when, element("span", "", what, " ", message)];
}

const none = (tag, part, words) => element(tag, "none", part === undefined ? "Not loaded." : words);

function fillList(list, items, draw, otherwise) {
  fill(list, items, () => (items?.length ? items.map((item) => element("li", "", ...draw(item))) : [none("li", items, otherwise)]));
}
