// Puts the page together: one `paint` from the fleet, the clock and the chosen run.

import { Actions } from "./actions.js";
import { Answer } from "./answer.js";
import { Detail } from "./detail.js";
import { find, forceText, forgetHeld } from "./dom.js";
import { asOf } from "./expiry.js";
import { offerThemes, paintHeader } from "./header.js";
import { RunList, inOrder } from "./list.js";
import { Notices } from "./notices.js";
import { Place } from "./place.js";
import { Report } from "./report.js";
import { matches } from "./search.js";
import { Fleet, post } from "./server.js";

const TICK_MS = 500;
const STEPS = { ArrowDown: 1, j: 1, ArrowUp: -1, k: -1, Home: -Infinity, End: Infinity };

const filter = find("#filter");
const narrow = matchMedia("(max-width: 899px)");
const place = new Place(narrow, paint);
const list = new RunList(paint);
const detail = new Detail(paint);
const answer = new Answer(paint);
const report = new Report((view) => place.show(view));
const actions = new Actions(paint);
const notices = new Notices((id) => place.open(id));
const fleet = new Fleet(paint);

const currentCards = (now) => Array.from(fleet.cards.values(), (card) => asOf(card, now, fleet.link === "live"));

function paint() {
  fleet.check();
  const now = fleet.clock.now();
  const cards = currentCards(now);
  const online = fleet.link === "live";
  if (online) notices.take(cards, now);
  if (online && !cards.length && !fleet.problems.length) place.settle(null);
  // In a narrow window, a run that was opened takes the place of the list.
  const beside = place.opened || !narrow.matches;
  // The choice never follows the order or the filter's results by itself, or a button would change
  // its run under the pointer. So the open run stays listed, even once it no longer matches.
  const found = inOrder(cards.filter((card) => matches(card, filter.value) || (beside && card.id === place.run)));
  if (place.run === null && found.length) place.settle(found[0].id);
  const card = beside ? cards.find(({ id }) => id === place.run) : undefined;
  const gone = beside && place.run !== null && !card && fleet.connections > 0;
  paintHeader(cards, fleet, gone);
  document.body.classList.toggle("opened", place.opened);
  find("#gone").hidden = !gone;
  forceText(find("#gone-id"), String(place.run));
  if (!document.hidden) list.paint(found, place.run, now, filter.value);
  if (place.arrived && list.reveal(place.run)) place.arrived = false;
  detail.paint(card, now, fleet);
  answer.paint(card, detail.current ? detail.parts : null);
  report.paint(card, place.view, online);
  actions.paint(card, online);
  find("#held").hidden = !find("[data-held]");
  if (online && card && !document.hidden) noteSeen(card);
}

// Only as it is opened: a run that fails at night in an open tab has been seen by nobody.
function noteSeen(card) {
  if (place.asked === card.id && card.unseen) post(card, "seen", {});
  place.asked = null;
}

function onFilter() {
  const chosen = currentCards(fleet.clock.now()).find(({ id }) => id === place.run);
  if (!chosen || !matches(chosen, filter.value)) place.filterOut();
  paint();
}

function step(by) {
  const { order } = list;
  const id = order[Math.max(0, Math.min(order.length - 1, order.indexOf(place.run) + by))];
  if (id === undefined) return;
  place.step(id);
  list.focus(id);
}

function backToList() {
  if (!fleet.cards.has(place.run)) place.leave(null);
  else if (narrow.matches) place.leave(place.run);
  paint();
  list.focus(list.order.includes(place.run) ? place.run : list.order[0]);
}

function onKey(event) {
  const { key, target } = event;
  if (event.ctrlKey || event.metaKey || event.altKey || find("#confirm").open) return;
  const inDetail = find("#detail").contains(target) || (narrow.matches && place.opened);
  if (target === filter) {
    if (key === "Escape") filter.value = "";
    else if (key !== "Enter" && key !== "ArrowDown") return;
    paint();
    if (key === "Escape") backToList();
    else step(-Infinity);
  } else if (target.matches("input")) return;
  else if (key === "/") filter.focus();
  else if (key === "Escape") backToList();
  else if (Object.hasOwn(STEPS, key) && !inDetail) step(STEPS[key]);
  else return;
  event.preventDefault();
}

function onRowClick(event) {
  const row = event.target.closest(".row");
  if (!row || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  if (event.detail > 1) return; // a run that is seen moves, and the second click would open another
  place.open(Number(row.dataset.id));
  const byKeyboard = event.detail === 0;
  if (byKeyboard || narrow.matches) find("#detail").focus();
}

offerThemes();
find("#runs").addEventListener("click", onRowClick);
for (const button of document.querySelectorAll(".back")) button.addEventListener("click", backToList);
filter.addEventListener("input", onFilter);
narrow.addEventListener("change", paint);
addEventListener("keydown", onKey);
document.addEventListener("selectionchange", () => forgetHeld() && paint());
// Timers are slowed in a hidden tab, and what it shows on its return must be current.
document.addEventListener("visibilitychange", paint);
setInterval(paint, TICK_MS);
