// What a run changed, file by file.

import { element } from "./dom.js";

const TONES = { "+": "good", "-": "bad", "@": "waiting" };
const OPEN_UP_TO = 300; // lines; a longer file would hide those that follow it

export const drawDiff = ({ files, note }) => [files.map(drawFile), note];

function drawFile({ title, size, lines }) {
  const summary = element("summary", "", title, " ", element("span", "", size));
  const file = element("details", "", summary, element("pre", "", ...lines.map(drawLine)));
  file.open = lines.length <= OPEN_UP_TO;
  return file;
}

function drawLine(text) {
  const line = element("div", "", text);
  if (text[0] in TONES) line.dataset.tone = TONES[text[0]];
  return line;
}
