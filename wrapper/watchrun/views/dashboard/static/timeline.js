// The states over time, and under them a lane for each signal.

import { element } from "./dom.js";
import { dateAndTime, day, duration, foreignZone, percent, timeOfDay } from "./format.js";

const TONES = { progressing: "good", idle: "waiting", stalled: "bad", dead: "plain", unknown: "unknown" };

export function drawTimeline({ start, end, states, lanes }, zone, now) {
  const today = now - start < 86400 && day(start, zone.offset) === day(now, zone.offset);
  const at = (share) => (today ? timeOfDay : dateAndTime)(start + share * (end - start), zone.offset);
  const track = (cells, draw) => {
    const pieces = stretches(cells).map(({ value, from, to }) => {
      const piece = draw(value);
      piece.style.left = `${from * 100}%`;
      piece.style.width = `${(to - from) * 100}%`;
      piece.title = `${piece.textContent} ${at(from)} to ${at(to)}`.trim();
      return piece;
    });
    return element("div", "track", ...pieces);
  };
  const line = (kind, name, middle, total) => {
    const node = element("div", `lane ${kind}`, element("span", "of", name), middle, element("span", "share", total));
    node.dataset.lane = name;
    return node;
  };
  const axis = element("div", "axis", ...(today ? [0, 0.5, 1] : [0, 1]).map((share) => element("span", "", at(share))));
  return [
    line("states", "verdict", track(states, statePiece), duration(end - start)),
    ...lanes.map(({ name, progress, share, cells }) =>
      line(progress ? "work" : "life", name, track(cells, () => element("span")), shareOf(share))),
    line("times", foreignZone(zone, end), axis, ""),
  ];
}

const shareOf = (share) => (share === 0 ? "never" : share < 0.005 ? "<1%" : percent(share));

function statePiece(state) {
  const piece = element("span", "", element("span", "", state === "dead" ? "exited" : state));
  piece.dataset.tone = TONES[state];
  return piece;
}

function stretches(cells) {
  const found = [];
  cells.forEach((value, cell) => {
    if (!value) return;
    if (value !== cells[cell - 1]) found.push({ value, from: cell / cells.length });
    found.at(-1).to = (cell + 1) / cells.length;
  });
  return found;
}
