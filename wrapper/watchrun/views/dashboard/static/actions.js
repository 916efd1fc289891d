// The buttons. Each acts on the card that was on screen when it was pressed, however long the
// question then stays open.

import { element, find, setAttribute, setText } from "./dom.js";
import { send } from "./server.js";

const QUESTIONS = {
  stop: ["Stop", "The worker and everything it started get TERM, then KILL. It is not restarted."],
  restart: ["Restart", "The worker and everything it started are ended, and the command runs again from the start."],
  reject: ["Reject", "The run's gate fails, and the reason goes into its history."],
};
const TOAST_MS = 4000;
const MAX_TOASTS = 4;

export class Actions {
  #buttons = [...find("#actions").children];
  #pending = new Set();
  #card = null;

  constructor() {
    for (const button of this.#buttons) {
      button.addEventListener("click", ({ detail: clicks }) => {
        // The second half of a double click would land on Resume, which replaces Pause.
        if (clicks < 2) this.#press(this.#card, button.dataset.verb);
      });
    }
    find("#cancel").addEventListener("click", () => find("#confirm").close(""));
  }

  paint(card) {
    this.#card = card;
    const focused = document.activeElement;
    for (const button of this.#buttons) {
      const { verb } = button.dataset;
      button.hidden = !card?.actions.includes(verb);
      setAttribute(button, "aria-busy", this.#pending.has(`${card?.id} ${verb}`));
    }
    if (focused.hidden && this.#buttons.includes(focused)) find("#detail").focus({ preventScroll: true });
  }

  async #press(card, verb) {
    const key = `${card.id} ${verb}`;
    if (this.#pending.has(key)) return;
    const reason = verb in QUESTIONS ? await ask(card, verb) : "";
    if (reason === null) return;
    this.#pending.add(key);
    this.paint(this.#card);
    const outcome = await send(card, verb, reason);
    this.#pending.delete(key);
    this.paint(this.#card);
    toast(outcome);
  }
}

// Resolves to the reason given, or to null if the answer is no.
function ask(card, verb) {
  const [title, consequence] = QUESTIONS[verb];
  const dialog = find("#confirm");
  const why = find("#why");
  setText(find("#question"), `${title} ${card.name}?`);
  setText(find("#consequence"), consequence);
  setText(find("#proceed"), title);
  why.hidden = verb !== "reject";
  why.value = dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => {
    const answer = () => resolve(dialog.returnValue === "yes" ? why.value : null);
    dialog.addEventListener("close", answer, { once: true });
  });
}

// A refusal stays until it is dismissed.
function toast({ done, message }) {
  const dismiss = element("button", "quiet", "Dismiss");
  const note = element("div", "toast", element("p", "", message), dismiss);
  note.dataset.tone = done ? "good" : "bad";
  if (done) setTimeout(() => note.remove(), TOAST_MS);
  else note.setAttribute("role", "alert");
  dismiss.addEventListener("click", () => note.remove());
  const toasts = find("#toasts");
  toasts.append(note);
  if (toasts.children.length > MAX_TOASTS) toasts.firstChild.remove();
}
