// The text field. What is typed into it belongs to the question under which it was begun, and only
// the person can move it to another. A secret stays masked for as long as any of it is there.
// Each run has its own text, which is kept in memory and never stored.

import { find, forceText, setAttribute } from "./dom.js";

export class Draft {
  #field = find("#reply");
  #asked = { key: "", secret: false }; // the question on show
  #begun = null; // the question under which the text was begun
  #hiddenByHand = false;
  #run = null;
  #others = new Map(); // what the field held for each run that is not on show

  constructor(onChange) {
    const on = (selector, type, act) =>
      find(selector).addEventListener(type, () => {
        act();
        onChange();
      });
    this.#field.addEventListener("beforeinput", () => {
      const { selectionStart, selectionEnd, value } = this.#field;
      if (selectionEnd - selectionStart === value.length) this.#begun = null; // all of it is replaced
    });
    on("#reply", "input", () => {
      const { key, secret } = this.#begun ?? this.#asked;
      this.#begun = this.text ? { key, secret: secret || this.#asked.secret } : null;
    });
    on("#mask", "click", () => {
      this.#hiddenByHand = !this.#hiddenByHand;
      this.#field.focus();
    });
    on("#keep", "click", () => (this.#begun = this.#asked));
    on("#discard", "click", () => this.take());
  }

  get text() {
    return this.#field.value;
  }

  get focused() {
    return document.activeElement === this.#field;
  }

  get masked() {
    return this.#field.type === "password";
  }

  get outdated() {
    return this.#begun !== null && this.#begun.key !== this.#asked.key;
  }

  // `guarded` is false while keys go to the run whatever it asks.
  paint(asked, waits, guarded) {
    this.#asked = asked;
    const secret = asked.secret || Boolean(this.#begun?.secret);
    const masked = secret || this.#hiddenByHand;
    setAttribute(this.#field, "type", masked ? "password" : "text");
    // Browsers offer to save what was typed into a password field, unless it was a one-time code.
    setAttribute(this.#field, "autocomplete", masked ? "one-time-code" : "off");
    setAttribute(this.#field, "placeholder", masked ? "Hidden, and never stored" : "Type an answer");
    find("#mask").hidden = secret;
    forceText(find("#mask"), masked ? "Show" : "Hide");
    find("#outdated").hidden = !(guarded && this.outdated);
    // A question that is no secret would echo one into the log.
    find("#keep").hidden = !waits || (secret && !asked.secret);
  }

  // Space and Backspace, from the page's own keys.
  edit(key) {
    this.#field.value = key === "Backspace" ? [...this.text].slice(0, -1).join("") : this.text + key;
    if (!this.text) this.#begun = null;
  }

  // Empties the field. Gives a function that undoes that, unless something else has been typed.
  take() {
    const [run, held] = [this.#run, this.#held];
    [this.#field.value, this.#begun] = ["", null];
    return () => {
      if (run === this.#run && !this.text) this.#held = held;
      else if (run !== this.#run && !this.#others.has(run)) this.#others.set(run, held);
    };
  }

  turnTo(run) {
    if (this.text) this.#others.set(this.#run, this.#held);
    this.#run = run;
    this.#held = this.#others.get(run) ?? ["", null, false];
    this.#others.delete(run);
  }

  get #held() {
    return [this.text, this.#begun, this.#hiddenByHand];
  }

  set #held(held) {
    [this.#field.value, this.#begun, this.#hiddenByHand] = held;
  }
}
