// Verdicts expire here too, so that a dead server or a night's sleep leaves no green behind.

import { duration } from "./format.js";

export const instant = () => ({ wall: Date.now(), steady: performance.now() });

// The server's time, which through a tunnel is not ours. Every error makes it run early.
export class ServerClock {
  #time = Date.now() / 1000;
  #read = instant();

  // `asked` is from before the request, so a reply that was held up is known to be old.
  set(time, asked = instant()) {
    this.#time = time;
    this.#read = asked;
  }

  // The steady clock may stand still in sleep, and the wall clock may be stepped back.
  now() {
    const { wall, steady } = instant();
    const passed = Math.max(wall - this.#read.wall, steady - this.#read.steady) / 1000;
    return this.#time + passed;
  }
}

// The twin of `as_of` in cards.py. Without the server, nothing is known of a live run at all.
export function asOf(card, now, online) {
  if (card.expires === null || (online && now < card.expires)) return card;
  const expired = `the last verdict expired ${duration(now - card.expires)} ago, and no newer one has come`;
  return {
    ...card,
    outdated: true,
    group: card.label === "needs review" ? card.group : "live",
    label: "unknown",
    tone: "unknown",
    state: "unknown",
    word: "unknown",
    belief: "",
    reason: now < card.expires ? "the server does not answer, so there is no current verdict" : expired,
    remarks: [],
    truths: card.truths.map(({ name }) => ({ name, value: "unknown", tone: "unknown" })),
    progress: "",
    timeout: null,
    expires: null,
    prompt: null,
    takes_input: card.takes_input && online,
  };
}
