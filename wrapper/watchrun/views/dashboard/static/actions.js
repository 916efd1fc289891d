// The buttons. Each acts on the card that was on screen when it was pressed, however long the
// question then stays open.

import { find, forceText, setAttribute } from "./dom.js";
import { OPENING_MS } from "./opening.js";
import { post } from "./server.js";
import { toast } from "./toast.js";

const QUESTIONS = {
  stop: ["Stop", "The worker and everything it started get TERM, then KILL. It is not restarted."],
  restart: ["Restart", "The worker and everything it started are ended, and the command runs again."],
  approve: ["Approve", "This passes the run's final review now, before its work is finished and can be seen."],
  reject: ["Reject", "The run's gate fails, and the reason goes into its history."],
};
const APPROVE_FINISHED = ["Approve", "This passes the run's final review."];
const FINISHED_MEANWHILE = "Its work has finished meanwhile. Cancel, and look at that first.";
const UNWATCH = ["Stop watching", "The process gets no signal, and runs on."];

export class Actions {
  #buttons = [...find("#actions").children];
  #pending = new Set();
  #card = null;
  #online = false;
  #openedAt = 0;
  #early = null; // the run whose approval is being asked about before its work is finished
  #onChange;

  constructor(onChange) {
    this.#onChange = onChange;
    for (const button of this.#buttons) {
      button.addEventListener("click", ({ detail: clicks }) => {
        // The second half of a double click would land on Resume, which replaces Pause.
        if (clicks < 2) this.#press(this.#card, button.dataset.verb);
      });
    }
    find("#cancel").addEventListener("click", () => find("#confirm").close(""));
  }

  paint(card, online) {
    if (card && !this.#card) {
      this.#openedAt = performance.now();
      setTimeout(this.#onChange, OPENING_MS + 10);
    }
    if (card?.awaits_decision && card.id === this.#early) forceText(find("#consequence"), FINISHED_MEANWHILE);
    this.#card = card;
    this.#online = online;
    const focused = document.activeElement;
    for (const button of this.#buttons) {
      const { verb } = button.dataset;
      button.hidden = !card?.actions.includes(verb);
      button.disabled = !online || performance.now() < this.#openedAt + OPENING_MS;
      setAttribute(button, "aria-busy", this.#pending.has(`${card?.id} ${verb}`));
    }
    forceText(find("[data-verb=stop] span"), question(card, "stop")[0]);
    if (focused.hidden && this.#buttons.includes(focused)) find("#detail").focus({ preventScroll: true });
  }

  async #press(card, verb) {
    const key = `${card.id} ${verb}`;
    if (this.#pending.has(key)) return;
    this.#early = verb === "approve" && !card.awaits_decision ? card.id : null;
    const reason = verb in QUESTIONS ? await ask(card, verb) : "";
    this.#early = null;
    if (reason === null) return;
    this.#pending.add(key);
    this.paint(this.#card, this.#online);
    const outcome = await post(card, verb, { reason, seen: card.situation });
    this.#pending.delete(key);
    this.paint(this.#card, this.#online);
    toast(outcome);
  }
}

function question(card, verb) {
  if (card?.adopted) return UNWATCH;
  return verb === "approve" && card.awaits_decision ? APPROVE_FINISHED : QUESTIONS[verb];
}

// Resolves to the reason given, or to null if the answer is no.
function ask(card, verb) {
  const [title, consequence] = question(card, verb);
  const dialog = find("#confirm");
  const why = find("#why");
  forceText(find("#question"), `${title} ${card.name}?`);
  const mistakable = card.prompt && (verb === "approve" || verb === "reject");
  const aside = mistakable ? ` It does not answer the worker's question: ${card.prompt.text}` : "";
  forceText(find("#consequence"), consequence + aside);
  forceText(find("#proceed"), title);
  why.hidden = verb !== "reject";
  why.value = dialog.returnValue = "";
  dialog.showModal();
  addEventListener("popstate", () => dialog.close(), { once: true }); // another run is behind it now
  return new Promise((resolve) => {
    const answer = () => resolve(dialog.returnValue === "yes" ? why.value : null);
    dialog.addEventListener("close", answer, { once: true });
  });
}
