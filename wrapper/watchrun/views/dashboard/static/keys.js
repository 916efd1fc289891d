// What a terminal sends for a key.

const NAMED = {
  Enter: "\r", Escape: "\x1b", Tab: "\t", Backspace: "\x7f",
  Delete: "\x1b[3~", PageUp: "\x1b[5~", PageDown: "\x1b[6~",
};
const CURSOR = { ArrowUp: "A", ArrowDown: "B", ArrowRight: "C", ArrowLeft: "D", Home: "H", End: "F" };

// Takes a keyboard event, or its like. Gives "" for what is left to the browser.
export function sequence({ key, ctrlKey, altKey, metaKey, shiftKey }, applicationKeys) {
  if (metaKey) return "";
  if (key === "Tab" && shiftKey) return "\x1b[Z";
  if (Object.hasOwn(NAMED, key)) return NAMED[key];
  if (Object.hasOwn(CURSOR, key)) return (applicationKeys ? "\x1bO" : "\x1b[") + CURSOR[key];
  if ([...key].length > 1) return "";
  // AltGr reads as Ctrl with Alt, and a Mac's Option has already made its character.
  if (!ctrlKey || altKey) return key;
  const pastes = key === "v" || shiftKey;
  return /^[a-z\\[]$/.test(key) && !pastes ? String.fromCharCode(key.charCodeAt(0) & 0x1f) : "";
}
