// Which run is chosen, and which of its views. Both live in the browser's history, so that links,
// Back and Reload work.

const BURST_MS = 1000; // rows that the arrow keys pass within this leave no entry behind
const ADDRESS = /^#(\d+)(?:\/(report|diff))?$/;

export class Place {
  run = null;
  view = "overview";
  opened = false; // the address names it, as opposed to its being chosen in the list
  asked = null; // the run that the person has just opened, by a click, Enter or a link
  arrived = false; // by a link, Reload, Back or Forward, so the list may be scrolled elsewhere
  #filtered = false; // the filter made this choice, so the next choice takes over its entry
  #steppedAt = -Infinity;
  #narrow;
  #onChange;

  // `narrow` matches while the list and a run cannot be seen side by side.
  constructor(narrow, onChange) {
    this.#narrow = narrow;
    this.#onChange = onChange;
    this.#read();
    addEventListener("popstate", () => {
      this.#read();
      onChange();
    });
  }

  open(id) {
    const wide = !this.#narrow.matches;
    if (!wide && !this.opened) this.#write(true, id, false); // Back returns to this run's row
    this.asked = id;
    this.#steppedAt = -Infinity;
    this.#write(this.#filtered || (id === this.run && (this.opened || wide)), id, true);
    this.#onChange();
  }

  step(id) {
    const wide = !this.#narrow.matches;
    const passing = !wide || id === this.run || performance.now() - this.#steppedAt < BURST_MS;
    this.#steppedAt = performance.now();
    this.#write(passing || this.#filtered, id, wide);
    this.#onChange();
  }

  show(view) {
    this.view = view;
    this.open(this.run);
  }

  // Back to the list.
  leave(id) {
    this.#write(!this.opened, id, false);
  }

  // The filter has hidden the chosen run. Back returns to that run, if it was on show.
  filterOut() {
    const wide = !this.#narrow.matches;
    this.#write(this.#filtered || !wide, null, false, wide);
  }

  // A choice that the page makes, not the person.
  settle(id) {
    if (id !== this.run) this.#write(true, id, false, this.#filtered);
  }

  #read() {
    const [address, id, view] = ADDRESS.exec(location.hash) ?? [];
    this.opened = Boolean(address);
    this.run = this.opened ? Number(id) : history.state?.id ?? null;
    this.view = (this.opened ? view : history.state?.view) ?? "overview";
    this.asked = this.opened ? this.run : null;
    this.arrived = true;
    this.#filtered = false;
    this.#steppedAt = -Infinity;
  }

  #write(replacing, id, opened, filtered = false) {
    const { view } = this;
    const hash = opened ? `#${id}${view === "overview" ? "" : `/${view}`}` : "";
    this.run = id;
    this.opened = opened;
    this.#filtered = filtered;
    history[replacing ? "replaceState" : "pushState"]({ id, view }, "", location.pathname + location.search + hash);
  }
}
