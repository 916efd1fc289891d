// How an action turned out. A refusal stays until it is dismissed.

import { element, find } from "./dom.js";

const TOAST_MS = 4000;
const MAX_TOASTS = 3;

export function toast({ done, message }) {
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
