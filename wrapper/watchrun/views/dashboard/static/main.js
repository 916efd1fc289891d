// Puts the page together: one `paint` from the fleet, the clock and the chosen run.

import { Actions } from "./actions.js";
import { Detail } from "./detail.js";
import { find } from "./dom.js";
import { asOf } from "./expiry.js";
import { offerThemes, paintHeader } from "./header.js";
import { RunList } from "./list.js";
import { Fleet } from "./server.js";

const TICK_MS = 500;
const STEPS = { ArrowDown: 1, j: 1, ArrowUp: -1, k: -1, Home: -Infinity, End: Infinity };

const filter = find("#filter");
const narrow = matchMedia("(max-width: 899px)");
const list = new RunList(paint);
const detail = new Detail(paint);
const actions = new Actions();
const fleet = new Fleet(paint);
let selected = null;

// The address names the open run. In a narrow window that run takes the place of the list.
const named = () => Number(location.hash.slice(1)) || null;

function paint() {
  const now = fleet.clock.now();
  const cards = Array.from(fleet.cards.values(), (card) => asOf(card, now));
  paintHeader(cards, fleet);
  // The choice never follows the order, or a button would change its run under the pointer.
  list.paint(cards, filter.value, now, (order) => {
    selected = [named(), selected, order[0]].find((id) => fleet.cards.has(id)) ?? null;
    return selected;
  });
  const opened = selected !== null && selected === named();
  const card = opened || !narrow.matches ? cards.find(({ id }) => id === selected) : null;
  document.body.classList.toggle("opened", opened);
  detail.paint(card, now, fleet.link);
  actions.paint(card);
}

function step(by) {
  const { order } = list;
  const place = Math.max(0, Math.min(order.length - 1, order.indexOf(selected) + by));
  selected = order[place] ?? selected;
  if (named()) history.replaceState(null, "", `#${selected}`);
  paint();
  list.focus(selected);
}

function backToList() {
  if (narrow.matches) history.replaceState(null, "", location.pathname + location.search);
  paint();
  list.focus(list.order.includes(selected) ? selected : list.order[0]);
}

function onKey(event) {
  const { key, target } = event;
  if (event.ctrlKey || event.metaKey || event.altKey || find("#confirm").open) return;
  const inDetail = find("#detail").contains(target) || (narrow.matches && named());
  if (target === filter) {
    if (key === "Escape") filter.value = "";
    else if (key !== "Enter" && key !== "ArrowDown") return;
    paint();
    if (key === "Escape") backToList();
    else step(-Infinity);
  } else if (key === "/") filter.focus();
  else if (key === "Escape") backToList();
  else if (Object.hasOwn(STEPS, key) && !inDetail) step(STEPS[key]);
  else return;
  event.preventDefault();
}

function onRowClick(event) {
  const row = event.target.closest(".row");
  if (!row || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  history[narrow.matches ? "pushState" : "replaceState"](null, "", row.hash);
  paint();
  const byKeyboard = event.detail === 0;
  if (byKeyboard || narrow.matches) find("#detail").focus();
}

offerThemes();
find("#runs").addEventListener("click", onRowClick);
find("#back").addEventListener("click", backToList);
filter.addEventListener("input", paint);
narrow.addEventListener("change", paint);
addEventListener("keydown", onKey);
addEventListener("hashchange", paint);
// Timers are slowed in a hidden tab, and what it shows on its return must be current.
document.addEventListener("visibilitychange", paint);
setInterval(paint, TICK_MS);
