// On a phone, a run's view opens under the finger that tapped its row. Its buttons wait this long,
// so that the second half of a slow double tap presses none of them.

export const OPENING_MS = 1000;
