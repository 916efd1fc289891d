// The parts of a run that its row and its detail both show.

import { find, forceText, fromTemplate, setAttribute, setText } from "./dom.js";
import { duration, percent } from "./format.js";

export function paintCard(root, card, now) {
  setAttribute(root, "data-tone", card.tone);
  setAttribute(root, "data-state", card.state);
  setAttribute(find(".badge use", root), "href", `#i-${card.tone}`);
  forceText(find(".label", root), card.label);
  setText(find(".name", root), card.name);
  setText(find(".command", root), card.command);
  setText(find(".task", root), card.task);
  setText(find(".reason", root), card.reason);
  setText(find(".belief", root), card.belief);
  setText(find(".cost", root), card.cost);
  setText(find(".age", root), age(card, now));
  paintTimeout(find(".timeout", root), card.timeout);
  paintTruths(find(".truths", root), card.truths);
}

function age({ ended, ending, progress }, now) {
  if (ended !== null) return `${ending} ${duration(now - ended)} ago`;
  return progress && `last progress ${progress}`;
}

function paintTimeout(root, timeout) {
  root.hidden = !timeout;
  if (!timeout) return;
  const { kind, used, limit, share } = timeout;
  setText(find(".used", root), `${kind}: ${used}${share > 1 ? ", past" : " of"} ${limit}`);
  find(".meter > span", root).style.width = percent(Math.min(share, 1));
}

function paintTruths(root, truths) {
  truths.forEach(({ name, value, tone }, place) => {
    const mark = root.children[place] ?? root.appendChild(fromTemplate("truth"));
    setAttribute(mark, "data-truth", name);
    setAttribute(mark, "data-tone", tone);
    setAttribute(mark, "title", `${name}: ${value}`);
    setAttribute(find("use", mark), "href", `#i-${name}`);
    setText(find(".of", mark), name);
    forceText(find(".value", mark), value);
  });
}
