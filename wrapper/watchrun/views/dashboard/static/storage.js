// Storage can be forbidden, and then a choice lasts as long as the page.

const unstored = new Map();

export function recall(key) {
  try {
    return localStorage.getItem(key);
  } catch {
    return unstored.get(key) ?? null;
  }
}

export function remember(key, value) {
  try {
    localStorage.setItem(key, value);
  } catch {
    unstored.set(key, value);
  }
}
