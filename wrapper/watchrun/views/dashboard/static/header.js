// The top of the page and the tab: how many need a person, and whether any of it is current.

import { element, find, forceText, setAttribute } from "./dom.js";
import { recall, remember } from "./storage.js";

const LINKS = { connecting: "Connecting", live: "Live", lost: "Offline", refused: "Offline", blocked: "Offline" };
const TROUBLE = {
  lost: "The dashboard server does not answer. Your runs are not affected, but nothing here is current. Trying again…",
  refused: "The server refuses this page. If it was restarted, open the new link that it printed.",
  blocked: "The server answers, but live updates do not arrive. Close some tabs, or let your proxy pass WebSockets.",
};
const MAX_PROBLEMS = 3;

export function paintHeader(cards, { link, problems, connections }, gone) {
  const count = (test) => cards.filter(test).length;
  const live = (state) => count((card) => card.group === "live" && card.state === state);
  const needy = count((card) => card.group === "attention");
  const chips = [
    [needy, needy === 1 ? "needs you" : "need you", "bad"],
    [live("progressing"), "progressing", "good"],
    [live("idle"), "idle", "waiting"],
    [live("unknown"), "unknown", "unknown"],
  ].filter(([number]) => number).map(chip);
  const summary = find("#summary");
  if (summary.textContent !== chips.map((node) => node.textContent).join("")) summary.replaceChildren(...chips);

  const title = link in TROUBLE ? "Offline · watchrun" : `${needy ? `(${needy}) ` : ""}watchrun`;
  if (document.title !== title) document.title = title;
  setAttribute(find("#favicon"), "href", new URL(needy ? "icon-attention.svg" : "icon.svg", import.meta.url));
  setAttribute(find("#link"), "data-link", link);
  forceText(find("#link"), LINKS[link]);

  const trouble = TROUBLE[link] ?? problems.slice(0, MAX_PROBLEMS).join("\n");
  find("#banner").hidden = !trouble;
  forceText(find("#banner"), trouble);
  find("#empty").hidden = !connections || gone || cards.length > 0 || problems.length > 0;
  find("#main").hidden = !cards.length && !gone;
  document.body.classList.toggle("offline", link in TROUBLE);
}

function chip([number, words, tone]) {
  const node = element("span", "", element("b", "", String(number)), ` ${words} `);
  node.dataset.tone = tone;
  return node;
}

export function offerThemes() {
  const root = document.documentElement;
  const system = () => (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light");
  const apply = (theme) => (root.style.colorScheme = theme);
  apply(recall("theme") ?? "");
  find("#theme").addEventListener("click", () => {
    const next = (root.style.colorScheme || system()) === "dark" ? "light" : "dark";
    apply(next === system() ? "" : next);
    remember("theme", root.style.colorScheme);
  });
}
