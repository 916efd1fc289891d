// The browser's own notifications, for a run that comes to need its person.

import { find, setAttribute } from "./dom.js";
import { recall, remember } from "./storage.js";
import { toast } from "./toast.js";

const PATIENCE = 2; // seconds; somebody who answers at once in the terminal needs no notice
const MAX_AT_ONCE = 5;
const ELSEWHERE = "For a phone, start the run with --notify-url.";

export class Notices {
  #button = find("#bell");
  #known = null; // by tag: since when it has been so, and its notification
  #open;

  constructor(open) {
    this.#open = open;
    this.#button.addEventListener("click", () => this.#toggle());
  }

  get #on() {
    return recall("notify") === "on" && window.Notification?.permission === "granted";
  }

  // Only a current list may be given: one that has expired would read as all being well.
  take(cards, now) {
    const known = new Map();
    let room = MAX_AT_ONCE;
    for (const card of cards.filter(({ group }) => group === "attention")) {
      // Tabs use the same tag, so that the browser shows one notification for all of them.
      const tag = [card.id, card.attempt, card.label, card.prompt?.id].join(" ");
      const entry = this.#known?.get(tag) ?? { since: now, told: this.#known === null };
      known.set(tag, entry);
      if (entry.told || now - entry.since < PATIENCE) continue;
      entry.told = true;
      const watching = !document.hidden && document.hasFocus();
      if (this.#on && !watching && room-- > 0) entry.notification = this.#raise(card, tag);
    }
    for (const [tag, { notification }] of this.#known ?? []) if (!known.has(tag)) notification?.close();
    this.#known = known;
    setAttribute(this.#button, "aria-pressed", this.#on);
  }

  #raise({ id, name, label, prompt, reason }, tag) {
    try {
      const notification = new Notification(`${name}: ${label}`, { body: prompt?.text || reason, tag });
      notification.addEventListener("click", () => {
        window.focus();
        this.#open(id);
      });
      return notification;
    } catch {
      // Browsers on phones grant the permission, but notify only through a push service.
      remember("notify", "off");
      toast({ done: false, message: `This browser does not let a page notify you. ${ELSEWHERE}` });
    }
  }

  async #toggle() {
    const wanted = !this.#on;
    const possible = window.isSecureContext && "Notification" in window;
    const allowed = wanted && possible && (await Notification.requestPermission()) === "granted";
    remember("notify", allowed ? "on" : "off");
    setAttribute(this.#button, "aria-pressed", allowed);
    let message = allowed ? "You will be notified when a run needs you, while this page is open." : "Notifications are off.";
    if (wanted && !possible) message = `This browser offers no notifications here; they need https or localhost. ${ELSEWHERE}`;
    else if (wanted && !allowed) message = "The browser blocks this page's notifications. Allow them in its site settings.";
    toast({ done: allowed === wanted, message });
  }
}
