// Answering a run's question, and the mode in which every key goes to the run.
//
// An answer carries the id of the question that was on screen, and the keeper refuses it once that
// question has gone. What is left to guard here is the person: a finger that is already coming
// down as the question changes, and text that was begun for the one before.

import { element, find, forceText, isHeld, setAttribute } from "./dom.js";
import { sequence } from "./keys.js";
import { post } from "./server.js";
import { toast } from "./toast.js";

const READING_MS = 600; // nobody has read a new question sooner
const STEERING_MS = 4000; // any key ends a prompt, and the same menu then comes back with a new id
const CHANGED = "The question changed while you typed, so nothing was sent. Read it, and send again if your answer still fits.";

export class Answer {
  #root = find("#answer");
  #field = find("#reply");
  #card = null;
  #applicationKeys = false;
  #typing = null; // the run and generation for which the mode was turned on
  #asked = ""; // the run and prompt on show
  #askedAt = 0;
  #draftFor = "";
  #answered = "";
  #steering = null; // the prompt in which a pointer is being moved, and until when
  #prompt = null;
  #choices = "";
  #queue = [];
  #onChange;

  constructor(onChange) {
    this.#onChange = onChange;
    find("#type").addEventListener("click", () => this.#setTyping(!this.#typing));
    find("#reply-form").addEventListener("submit", (event) => {
      event.preventDefault();
      this.#submit();
    });
    this.#field.addEventListener("beforeinput", () => {
      if (!this.#field.value) this.#draftFor = this.#asked;
    });
    find("#keypad").addEventListener("click", ({ target }) => {
      const { key, ctrl } = target.closest("button")?.dataset ?? {};
      if (!key) return;
      const text = sequence({ key, ctrlKey: ctrl !== undefined }, this.#applicationKeys);
      if (!this.#typing && (key.startsWith("Arrow") || key === "Tab")) this.#steer(text);
      else this.#send({ text });
    });
    find("#screen").addEventListener("keydown", (event) => this.#onKey(event));
    document.addEventListener("paste", (event) => {
      if (!this.#typing || document.activeElement !== find("#screen")) return;
      // Into the field, where it can be read before a line break in it runs anything.
      event.preventDefault();
      this.#field.value += event.clipboardData.getData("text").replace(/\s*\n\s*/g, " ").trim();
      this.#draftFor = this.#asked;
      this.#field.focus();
    });
  }

  // `parts` are the detail's. No answer is taken unless the screen on show is current.
  paint(card, parts) {
    const open = Boolean(card?.takes_input);
    if (!open || document.hidden || this.#typing !== `${card.id} ${card.generation}`) this.#typing = null;
    const steered = this.#steering;
    const current = open ? card.prompt : null;
    const back = current && current.id !== steered?.prompt.id;
    if (!open || back || card.id !== this.#card?.id || performance.now() > steered?.until) this.#steering = null;
    const prompt = this.#steering?.prompt ?? current;
    this.#prompt = prompt;
    this.#notice(card, prompt);
    if (back && current.text === steered?.prompt.text) this.#askedAt = -Infinity;
    this.#card = card;
    this.#applicationKeys = parts?.application_keys ?? false;

    const typing = Boolean(this.#typing);
    this.#root.hidden = !prompt && !typing;
    find("#detail").classList.toggle("asking", !this.#root.hidden);
    find("#detail").classList.toggle("typing", typing);
    find("#type").hidden = !open;
    setAttribute(find("#type"), "aria-pressed", typing);
    forceText(find("#type"), typing ? "Stop typing" : "Type freely");
    find("#typing").hidden = !typing;
    forceText(find("#asked"), prompt ? prompt.text || "It waits for input." : "");
    setAttribute(this.#field, "type", prompt?.secret ? "password" : "text");
    // Browsers offer to save what was typed into a password field, unless it was a one-time code.
    setAttribute(this.#field, "autocomplete", prompt?.secret ? "one-time-code" : "off");
    setAttribute(this.#field, "placeholder", prompt?.secret ? "Hidden, and never stored" : "Type an answer");
    this.#paintChoices(prompt?.choices ?? []);
    const wait = !typing && (!parts || this.#answered === this.#asked || performance.now() < this.#askedAt + READING_MS);
    for (const button of this.#root.querySelectorAll("button")) {
      const steers = /^(Arrow|Tab)/.test(button.dataset.key ?? "");
      button.disabled = this.#steering ? !steers : wait;
    }
  }

  #notice(card, prompt) {
    const asked = `${card?.id} ${prompt?.id}`;
    if (asked === this.#asked) return;
    const sameRun = card?.id === this.#card?.id;
    // A secret must not come into view when its field turns back into a plain one.
    if (!sameRun || this.#field.type === "password" || prompt?.secret) this.#field.value = "";
    this.#asked = asked;
    this.#root.dataset.prompt = prompt?.id ?? "";
    this.#askedAt = performance.now();
    setTimeout(this.#onChange, READING_MS + 10);
  }

  #paintChoices(choices) {
    if (this.#choices === JSON.stringify(choices)) return;
    this.#choices = JSON.stringify(choices);
    const root = find("#choices");
    root.classList.toggle("long", choices.join("").length > 40);
    root.replaceChildren(...choices.map((choice) => {
      const button = element("button", "", choice);
      button.addEventListener("click", ({ detail: clicks }) => {
        if (clicks < 2) this.#send({ choice });
      });
      return button;
    }));
  }

  #setTyping(on) {
    this.#typing = on ? `${this.#card.id} ${this.#card.generation}` : null;
    this.#onChange();
    find(on ? "#screen" : "#type").focus();
  }

  #onKey(event) {
    if (!this.#typing || event.isComposing) return;
    const copying = event.ctrlKey && event.key === "c" && isHeld(event.target);
    const text = copying ? "" : sequence(event, this.#applicationKeys);
    if (event.ctrlKey && event.key === "]") this.#setTyping(false);
    else if (text) this.#type(text);
    else return;
    event.preventDefault();
    event.stopPropagation();
  }

  // Letters that pile up behind a slow link go as one request.
  #type(text) {
    const waiting = this.#queue.slice(1).at(-1);
    const letters = /^\P{Cc}+$/u.test(text);
    if (letters && waiting?.letters) waiting.body.text += text;
    else this.#enqueue({ text }, letters);
  }

  async #submit() {
    const text = this.#field.value;
    const meantFor = this.#draftFor;
    this.#draftFor = this.#asked;
    if (text && meantFor !== this.#asked && !this.#typing) return toast({ done: false, message: CHANGED });
    const secret = this.#field.type === "password";
    const { id } = this.#card;
    this.#field.value = "";
    const done = await this.#send({ text, enter: true });
    if (!done && !secret && id === this.#card?.id && !this.#field.value) this.#field.value = text;
  }

  // These keys answer nothing, so only the first has to find its question still waiting.
  #steer(text) {
    const prompt = this.#steering ? undefined : this.#prompt.id;
    this.#steering = { prompt: this.#prompt, until: performance.now() + STEERING_MS };
    this.#enqueue({ text, prompt });
  }

  #send(body) {
    if (this.#typing) return this.#enqueue(body);
    this.#answered = this.#asked;
    return this.#enqueue({ ...body, prompt: this.#prompt.id });
  }

  // Keys go one request at a time, so that they arrive in order. Resolves to whether they did.
  #enqueue(body, letters = false) {
    const card = this.#card;
    return new Promise((resolve) => {
      if (this.#queue.push({ card, body, letters, resolve }) === 1) this.#drain();
      if (!this.#typing) this.#onChange();
    });
  }

  async #drain() {
    while (this.#queue.length) {
      const { card, body } = this.#queue[0];
      const outcome = await post(card, "send", body);
      // What was typed after a key that did not arrive would mean something else without it.
      for (const { resolve } of this.#queue.splice(0, outcome.done ? 1 : Infinity)) resolve(outcome.done);
      if (outcome.done) continue;
      this.#answered = "";
      this.#typing = this.#steering = null;
      toast(outcome);
      this.#onChange();
    }
  }
}
