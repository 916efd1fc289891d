"""Pieces of Markdown in which a worker's text stays text."""

import re
from collections.abc import Iterable
from datetime import datetime

from watchrun.core.words.text import printable

_MARKUP = re.compile(r"[\\`*~<]|(?<![^\W_])_|_(?![^\W_])|\](?=[(\[:])|&(?=#?\w+;)|#$")


def text(words: str) -> str:
    """For the middle of a line, where only inline markup counts."""
    return _MARKUP.sub(r"\\\g<0>", printable(words))


def code(words: str) -> str:
    ticks, pad = _longer_than_any(words, 1), " " * ("`" in words)
    return f"{ticks}{pad}{printable(words)}{pad}{ticks}"


def block(lines: Iterable[str]) -> str:
    """Empty if there is nothing to show."""
    words = "\n".join(printable(line.expandtabs()) for line in lines)
    fence = _longer_than_any(words, 3)
    return f"{fence}\n{words}\n{fence}" if words.strip() else ""


def bullets(items: Iterable[str]) -> str:
    return "\n".join(f"- {item}" for item in items)


def local(time: str) -> datetime:
    return datetime.fromisoformat(time).astimezone()


def _longer_than_any(words: str, least: int) -> str:
    return "`" * max([least, *(len(ticks) + 1 for ticks in re.findall("`+", words))])
