// Answering a run's question, and the mode in which every key goes to the run.
//
// An answer carries the id of the question that was on screen, and the keeper refuses it once that
// question has gone. What is left to guard here is the person: a finger that is already coming
// down as the question changes, and text that was begun for the one before.

import { Composer } from "./composer.js";
import { element, find, forceText, isHeld, setAttribute } from "./dom.js";
import { Draft } from "./draft.js";
import { sequence } from "./keys.js";
import { OPENING_MS } from "./opening.js";
import { Outbox } from "./outbox.js";
import { toast } from "./toast.js";

const READING_MS = 600; // nobody has read a new question sooner
const STEERING_MS = 6000; // any key ends a prompt, and the same menu then comes back with a new id
const COMPOSING = 229; // the code of a key that an input method has taken
const MOVES = /^(Arrow|Tab)/;
const EDITS = /^( |Backspace)$/;
const CHANGED = "The question changed while you typed, so nothing was sent.";

export class Answer {
  #root = find("#answer");
  #card = null;
  #applicationKeys = false;
  #typing = null; // the run and generation for which the mode was turned on
  #cutOff = false; // the mode has ended by itself, and its person may still be typing
  #asked = { key: "", secret: false }; // the run and prompt on show
  #readAt = 0; // when the question on show may have been read
  #answered = "";
  #textSentAt = -Infinity;
  #steering = null; // the prompt in which a pointer is being moved, and until when
  #prompt = null;
  #choices = "";
  #draft;
  #composer = new Composer((text) => this.#typing && this.#outbox.type(this.#card, text));
  #outbox = new Outbox((outcome) => this.#refused(outcome));
  #onChange;

  constructor(onChange) {
    this.#onChange = onChange;
    this.#draft = new Draft(onChange);
    find("#type").addEventListener("click", ({ detail: clicks }) => {
      if (clicks < 2) this.#setTyping(!this.#typing);
    });
    find("#reply-form").addEventListener("submit", (event) => {
      event.preventDefault();
      this.#submit();
    });
    find("#keypad").addEventListener("click", ({ target }) => {
      const { key, ctrl } = target.closest("button")?.dataset ?? {};
      if (key) this.#press(key, ctrl !== undefined);
    });
    for (const target of this.#composer.targets) {
      target.addEventListener("keydown", (event) => this.#onScreenKey(event));
      target.addEventListener("blur", () => (this.#cutOff = false));
    }
    find("#screen").addEventListener("click", () => {
      if (this.#typing && getSelection().isCollapsed) this.#composer.focus();
    });
    this.#root.addEventListener("keydown", (event) => this.#onPanelKey(event));
    document.addEventListener("paste", (event) => this.#onPaste(event));
  }

  // `parts` are the detail's. No answer is taken unless the screen on show is current.
  paint(card, parts) {
    const open = Boolean(card?.takes_input);
    if (!open || document.hidden || this.#typing !== `${card.id} ${card.generation}`) this.#cutTyping();
    this.#follow(card, open, parts);
    this.#applicationKeys = parts?.application_keys ?? false;

    const prompt = this.#prompt;
    const typing = Boolean(this.#typing);
    // Hiding the field would send the rest of what is being typed to the page's shortcuts.
    const inUse = Boolean(this.#draft.text) || (this.#draft.focused && card?.ended === null);
    this.#root.hidden = !prompt && !typing && !inUse;
    if (this.#root.hidden) this.#asked = { ...this.#asked, secret: false };
    find("#detail").classList.toggle("asking", !this.#root.hidden);
    find("#detail").classList.toggle("typing", typing);
    find("#type").hidden = !open;
    setAttribute(find("#type"), "aria-pressed", typing);
    forceText(find("#type"), typing ? "Stop typing" : "Type freely");
    find("#typing").hidden = !typing;
    const otherwise = typing ? "" : "No question is known to wait. You can still type freely.";
    forceText(find("#asked"), prompt ? prompt.text || "It waits for input." : otherwise);
    // The screen and the terminal tell of a secret some seconds before the prompt does.
    const secret = this.#asked.secret || (open && Boolean(parts?.hides_typing) && !prompt?.choices.length);
    this.#draft.paint({ ...this.#asked, secret }, Boolean(prompt), !typing);
    this.#paintChoices(prompt?.choices ?? []);
    const unread = performance.now() < this.#readAt;
    const wait = !typing && (!parts || !prompt || unread || this.#answered === this.#asked.key);
    for (const button of this.#root.querySelectorAll("#choices button, #send, #keypad button")) {
      const { key = "" } = button.dataset;
      const steers = MOVES.test(key) || EDITS.test(key) || (key === "Enter" && !this.#draft.text);
      button.disabled = this.#steering ? !steers : wait;
    }
  }

  // Takes in the card's prompt. One in which a pointer is being moved stays until it comes back.
  #follow(card, open, parts) {
    const sameRun = card?.id === this.#card?.id;
    const reading = this.#card ? READING_MS : OPENING_MS;
    const steered = this.#steering;
    const current = open ? card.prompt : null;
    const back = current && current.id !== steered?.prompt.id;
    if (!open || back || !sameRun || this.#typing || performance.now() > steered?.until) this.#steering = null;
    const prompt = this.#steering?.prompt ?? current;
    [this.#card, this.#prompt] = [card, prompt];
    if (!sameRun) this.#draft.turnTo(card?.id ?? null);
    const key = `${card?.id} ${prompt?.id}`;
    if (key === this.#asked.key) return;
    // A password prompt is gone for a moment after each key, and the field must stay masked.
    this.#asked = { key, secret: prompt ? prompt.secret : sameRun && this.#asked.secret };
    this.#root.dataset.prompt = prompt?.id ?? "";
    const isKnown = back && parts?.takes_arrows && current.text === steered?.prompt.text;
    this.#readAt = isKnown ? -Infinity : performance.now() + reading;
    setTimeout(this.#onChange, reading + 10);
  }

  #paintChoices(choices) {
    if (this.#choices === JSON.stringify(choices)) return;
    this.#choices = JSON.stringify(choices);
    const root = find("#choices");
    root.classList.toggle("long", choices.join("").length > 40);
    root.replaceChildren(...choices.map((choice) => {
      const button = element("button", "", choice);
      button.addEventListener("click", ({ detail: clicks }) => {
        if (clicks < 2) this.#answer({ choice });
      });
      return button;
    }));
  }

  // The focus does not go back to the button, where a space or Enter would turn the mode on again.
  #setTyping(on) {
    this.#typing = on ? `${this.#card.id} ${this.#card.generation}` : null;
    this.#onChange();
    if (on) this.#composer.focus();
    else find("#detail").focus({ preventScroll: true });
  }

  #cutTyping() {
    if (this.#typing) this.#cutOff = this.#composer.focused;
    this.#typing = null;
  }

  #onScreenKey(event) {
    if (this.#cutOff && event.key.length === 1) event.stopPropagation();
    if (!this.#typing || event.isComposing || event.keyCode === COMPOSING) return;
    // A selection has taken the focus.
    if (event.key === "Dead" && event.target === find("#screen")) return this.#composer.focus();
    const copying = event.ctrlKey && event.key === "c" && isHeld(event.target);
    const text = copying ? "" : sequence(event, this.#applicationKeys);
    if (event.ctrlKey && event.key === "]") this.#setTyping(false);
    else if (text) this.#outbox.type(this.#card, text);
    else return;
    event.preventDefault();
    event.stopPropagation();
  }

  // The mode's two control keys also work from the field and from the page's own keys.
  #onPanelKey(event) {
    if (!this.#typing || !event.ctrlKey || event.shiftKey) return;
    const { selectionStart, selectionEnd } = event.target;
    if (event.key === "]") this.#setTyping(false);
    else if (event.key === "c" && selectionStart === selectionEnd) this.#outbox.type(this.#card, "\x03");
    else return;
    event.preventDefault();
  }

  // The field holds one line, and on a phone it is the only place to paste into.
  #onPaste(event) {
    const text = event.clipboardData.getData("text");
    const overflows = this.#draft.focused && !this.#draft.masked && /\n/.test(text.trim());
    if (!this.#typing || !text || !(overflows || this.#composer.focused)) return;
    event.preventDefault();
    this.#outbox.send(this.#card, { text: (overflows ? this.#draft.text : "") + text, paste: true });
    if (overflows) this.#draft.take();
  }

  // While the field holds text, Enter, Space and Backspace do what a keyboard's would.
  #press(key, ctrlKey) {
    const text = sequence({ key, ctrlKey }, this.#applicationKeys);
    if (key === "Enter" && this.#steering) this.#finishSteering(text);
    else if (key === "Enter") this.#submit();
    else if (EDITS.test(key) && this.#draft.text) this.#draft.edit(key);
    else if (!this.#typing && (MOVES.test(key) || EDITS.test(key))) this.#steer(text);
    else this.#answer({ text });
    this.#onChange();
  }

  async #submit() {
    const { text, outdated } = this.#draft;
    if (outdated && !this.#typing) return toast({ done: false, message: CHANGED });
    if (!text && performance.now() < this.#textSentAt + READING_MS) return; // half of a double tap
    if (text) this.#textSentAt = performance.now();
    const { id } = this.#card;
    const putBack = this.#draft.take();
    const { done, partly, message } = await this.#answer({ text, enter: true });
    if (partly) toast({ done, message });
    if (!done && id === this.#card?.id) putBack();
    this.#onChange();
  }

  // The first key has to find its prompt still waiting, and each later one the same question.
  #steer(text) {
    const prompt = this.#prompt;
    this.#outbox.send(this.#card, { text, ...(this.#steering ? { question: prompt.text } : { prompt: prompt.id }) });
    this.#steering = { prompt, until: performance.now() + STEERING_MS };
  }

  #finishSteering(enter) {
    this.#steer(enter);
    [this.#steering, this.#answered] = [null, this.#asked.key];
  }

  #answer(body) {
    const fenced = !this.#typing || "choice" in body;
    if (fenced) this.#answered = this.#asked.key;
    const outcome = this.#outbox.send(this.#card, fenced ? { ...body, prompt: this.#prompt.id } : body);
    this.#onChange();
    return outcome;
  }

  #refused(outcome) {
    // An arrow leaves the prompt's id good for a moment, even if it has answered the question.
    this.#answered = this.#steering && outcome.stale ? this.#asked.key : "";
    this.#steering = null;
    this.#cutTyping();
    toast(outcome);
    this.#onChange();
  }
}
