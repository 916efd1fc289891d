// Keys on their way to a run. They go one request at a time, so that they arrive in order.

import { post } from "./server.js";

export class Outbox {
  #queue = [];
  #onRefusal;

  constructor(onRefusal) {
    this.#onRefusal = onRefusal;
  }

  // Resolves to the outcome.
  send(card, body, letters = false) {
    return new Promise((resolve) => {
      if (this.#queue.push({ card, body, letters, resolve }) === 1) this.#drain();
    });
  }

  // Letters that pile up behind a slow link go as one request.
  type(card, text) {
    const waiting = this.#queue.slice(1).at(-1);
    const letters = /^\P{Cc}+$/u.test(text);
    if (letters && waiting?.letters && waiting.card.id === card.id) waiting.body.text += text;
    else this.send(card, { text }, letters);
  }

  async #drain() {
    while (this.#queue.length) {
      const { card, body } = this.#queue[0];
      const outcome = await post(card, "send", body);
      // What was typed after a key that did not arrive would mean something else without it.
      for (const { resolve } of this.#queue.splice(0, outcome.done ? 1 : Infinity)) resolve(outcome);
      if (!outcome.done) this.#onRefusal(outcome);
    }
  }
}
