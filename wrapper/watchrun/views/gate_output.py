"""The few lines of a gate's output that say why it failed."""

import re

from watchrun.views.excerpts import plain_lines

LAST_LINES, AROUND_FAILURE = 20, 8
_FAILURE = re.compile(
    r"\bFAIL(ED|URES?)?\b|\bERROR\b|\w*Error\b|\b(error|fatal)(\[\w+\])?:|^E  |^not ok\b"
    r"|\bpanic(ked)?\b|^Traceback|[✗✕✖]"
)


def without_escapes(output: str) -> list[str]:
    """Every line. The emulator behind `plain_lines` holds only so many at a time."""
    lines = output.rstrip().split("\n") if output.strip() else []
    return [line if line.isprintable() else "".join(plain_lines(line)) for line in lines]


def failure_in_view(output: str) -> list[str]:
    """Its end and, if that shows no failure, the first failure too. No escape code is left."""
    last = plain_lines(output)[-LAST_LINES:] if output else []
    earlier = output.rstrip().split("\n")[:-LAST_LINES]
    if not any(map(_FAILURE.search, last)):
        for place, line in enumerate(earlier):
            if _FAILURE.search(re.sub(r"\x1b\[[\d;]*m", "", line[:1000])):
                shown = earlier[place : place + AROUND_FAILURE]
                between = len(earlier) - place - len(shown)
                gap = [f"… {between} more …"] * (between > 0)
                return [*plain_lines("\n".join(shown)), *gap, *last]
    return last
