"""A gate's output as plain lines, and the few of them that say why it failed."""

import re

from watchrun.core.words.advice import ESCAPES
from watchrun.core.words.text import printable

LAST_LINES, AROUND_FAILURE, MAX_WIDTH = 20, 8, 1000
_FAILURE = re.compile(
    r"\bFAIL(ED|URES?)?\b|\bERROR\b|Error\b|\b(error|fatal)(\[\w+\])?:|^E  |^not ok\b"
    r"|\bpanic(ked)?\b|^Traceback|[✗✕✖]"
)


def without_escapes(output: str) -> list[str]:
    """A line that was rewritten in place counts as it was left."""
    text = re.sub(ESCAPES, "", output).rstrip()
    lines = (line.rstrip("\r").rpartition("\r")[2] for line in text.split("\n") if text)
    return [printable(line.expandtabs()) for line in lines]


def failure_in_view(output: str) -> list[str]:
    """Its end and, if that shows no failure, the first failure too."""
    lines = [line[:MAX_WIDTH] + "…" * (len(line) > MAX_WIDTH) for line in without_escapes(output)]
    earlier, last = lines[:-LAST_LINES], lines[-LAST_LINES:]
    first = next((place for place, line in enumerate(earlier) if _FAILURE.search(line)), None)
    if first is None or any(map(_FAILURE.search, last)):
        return last
    shown = earlier[first : first + AROUND_FAILURE]
    between = len(earlier) - first - len(shown)
    return [*shown, *[f"… {between} more …"] * (between > 0), *last]
