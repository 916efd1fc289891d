"""Finding watchrun's own messages on the screen.

An agent echoes a message behind a pointer and wraps it, so that it looks like a menu. A message may
also quote a real question. So rows are matched only from a message's opening onward, or from its
ending backward: those words are watchrun's own, and the same question asked anew is still seen.
"""

import re
from collections import deque
from collections.abc import Iterator
from itertools import accumulate

MESSAGES_KEPT = 4
ANCHOR = 20  # letters of an opening or an ending, which no other text has by chance


def _letters(text: str) -> str:
    """Only the letters and digits of a text, which survive any wrapping or framing."""
    return re.sub(r"[\W_]+", "", text)


class Echoes:
    def __init__(self) -> None:
        self._messages: deque[str] = deque(maxlen=MESSAGES_KEPT)

    def expect(self, message: str) -> None:
        if _letters(message) and message not in self._messages:
            self._messages.append(message)

    def blanked(self, rows: list[str]) -> list[str]:
        """The rows of a screen, with those emptied that show a message."""
        ours = self._find(rows)
        return ["" if y in ours else row for y, row in enumerate(rows)]

    def has_line(self, rows: list[str], line: str) -> bool:
        """Whether a line, which may take several of these rows, shows nothing but a message."""
        ours = [rows[y].rstrip() for y in sorted(self._find(rows))]
        has_a_row = any(row and row in line for row in ours)
        return has_a_row and _letters(line) in _letters("".join(ours))

    def _find(self, rows: list[str]) -> set[int]:
        return {y for message in self._messages for y in _rows_of(message, rows)}


def _rows_of(message: str, rows: list[str]) -> Iterator[int]:
    said = _letters(message)
    if len(said) < ANCHOR:
        yield from (y for y in range(len(rows)) if _stands_alone(message, rows, y))
        return
    letters = [_letters(row) for row in rows]
    ends = list(accumulate(map(len, letters)))
    for start, end in _spans(said, "".join(letters)):
        # A prompt may stand before it. Anything after it on its last row is the worker's.
        inside = [y for y, row in enumerate(letters) if row and start < ends[y] <= end]
        yield from range(inside[0], inside[-1] + 1) if inside else ()


def _spans(said: str, shown: str) -> Iterator[tuple[int, int]]:
    """The spans of `shown` that match the message from its start or from its end.

    The other end may have scrolled away, or been folded.
    """
    for found in re.finditer(said[:ANCHOR], shown):
        yield found.start(), found.start() + _agreeing(said, shown[found.start() :])
    for found in re.finditer(said[-ANCHOR:], shown):
        yield found.end() - _agreeing(said[::-1], shown[: found.end()][::-1]), found.end()


def _agreeing(one: str, other: str) -> int:
    pairs = enumerate(zip(one, other, strict=False))
    return next((n for n, (a, b) in pairs if a != b), min(len(one), len(other)))


def _stands_alone(message: str, rows: list[str], y: int) -> bool:
    """Whether row `y` shows only a short message, and is not a menu's option of the same words."""
    marks, found, rest = rows[y].partition(message.strip())
    if not found or _letters(marks + rest):
        return False
    beside = rows[max(0, y - 1) : y] + rows[y + 1 : y + 2]
    return not marks or not any(re.match(rf"\W{{{len(marks)}}}\w", row) for row in beside)
