// Which run is chosen. It lives in the browser's history, so that links, Back and Reload work.

const BURST_MS = 1000; // rows that the arrow keys pass within this leave no entry behind

export class Place {
  run = null;
  opened = false; // the address names it, as opposed to its being chosen in the list
  asked = null; // the run that the person has just opened, by a click, Enter or a link
  #steppedAt = -Infinity;
  #onChange;

  constructor(onChange) {
    this.#onChange = onChange;
    this.#read();
    addEventListener("popstate", () => {
      this.#read();
      onChange();
    });
  }

  open(id) {
    this.asked = id;
    this.#write(id === this.run && this.opened ? "replaceState" : "pushState", id, true);
    this.#onChange();
  }

  step(id, opening) {
    const passing = !opening || id === this.run || performance.now() - this.#steppedAt < BURST_MS;
    this.#steppedAt = performance.now();
    this.#write(passing ? "replaceState" : "pushState", id, opening);
    this.#onChange();
  }

  // Back to the list.
  leave(id) {
    this.#write(this.opened ? "pushState" : "replaceState", id, false);
  }

  // A choice that the page makes, not the person.
  settle(id) {
    if (id !== this.run) this.#write("replaceState", id, false);
  }

  #read() {
    this.opened = /^#\d+$/.test(location.hash);
    this.run = this.opened ? Number(location.hash.slice(1)) : history.state;
    this.asked = this.opened ? this.run : null;
  }

  #write(how, id, opened) {
    this.run = id;
    this.opened = opened;
    history[how](id, "", location.pathname + location.search + (opened ? `#${id}` : ""));
  }
}
