// The filter. The twin of search.py.

import { find } from "./dom.js";

const STATUS_WORDS = find("#filter").dataset.statusWords.split(" ");
const TITLES = { attention: "needs you", live: "running", finished: "ended" };

export function matches({ name, command, task, label, word, group }, query) {
  if (!query) return true;
  const text = `${name} ${command} ${task}`.toLowerCase();
  const shown = `${label} ${word} ${TITLES[group]} ${name}`.toLowerCase().split(/[\s._-]+/);
  const found = (term) => (!STATUS_WORDS.includes(term) && text.includes(term)) || shown.some((each) => each.startsWith(term));
  return query.toLowerCase().split(/\s+/).every(found);
}
