// The filter. The twin of search.py.

import { find } from "./dom.js";

const STATUS_WORDS = find("#filter").dataset.statusWords.replaceAll(" ", "[ _-]");
const TERMS = new RegExp(`(${STATUS_WORDS})(?!\\S)|\\S+`, "g");
const TITLES = { attention: "needs you", live: "running", finished: "ended" };

// Each word follows a space, so that a search finds only the starts of words.
const words = (text) => ` ${text.toLowerCase().replace(/[\s._-]+/g, " ")}`;

export function matches({ name, command, task, label, word, group }, query) {
  if (!query) return true;
  const text = `${name} ${command} ${task}`.toLowerCase();
  const shown = words(`${label} ${word} ${TITLES[group]} ${name}`);
  const terms = [...query.toLowerCase().replace(/\s+/g, " ").matchAll(TERMS)];
  return terms.every(([term, status]) => shown.includes(words(term)) || (!status && text.includes(term)));
}
