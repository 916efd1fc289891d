// Dead keys and input methods make their text only in a field. So while keys go straight to a run,
// an unseen one takes the focus in place of the screen. A phone would raise its keyboard for that,
// and types into the ordinary field instead.

import { find } from "./dom.js";

export class Composer {
  #field = find("#composer");
  #screen = find("#screen");

  constructor(onText) {
    const flush = () => {
      const text = this.#field.value;
      this.#field.value = "";
      if (text) onText(text);
    };
    this.#field.addEventListener("input", ({ isComposing }) => isComposing || flush());
    this.#field.addEventListener("compositionend", flush);
  }

  // The elements whose keys are the run's.
  get targets() {
    return [this.#screen, this.#field];
  }

  get focused() {
    return this.targets.includes(document.activeElement);
  }

  focus() {
    this.#screen.focus();
    if (matchMedia("(hover: hover)").matches) this.#field.focus({ preventScroll: true });
  }
}
