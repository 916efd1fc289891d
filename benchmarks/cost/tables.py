"""Markdown for the figures."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple


class Figure(NamedTuple):
    """A value of None was not reached within its limit."""

    name: str
    value: float | None
    unit: str = ""

    def __str__(self) -> str:
        if self.value is None:
            return "not reached"
        digits = 0 if self.value >= 100 or isinstance(self.value, int) else 1 + (self.value < 10)
        return f"{self.value:,.{digits}f}{' ' * (self.unit != '%')}{self.unit}".strip()


def table(title: str, method: str, head: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [head, ["---", *["--:"] * (len(head) - 1)], *rows]
    body = "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)
    return f"### {title}\n\n{method}\n\n{body}\n"


def growth(title: str, method: str, by_size: dict[str, list[Figure]]) -> str:
    """The usual size beside ten times that. A ratio over 10 is faster than linear."""
    rows = [
        (usual.name, usual, large, _ratio(usual.value, large.value))
        for usual, large in zip(*by_size.values(), strict=True)
    ]
    return table(title, method, ["", *by_size, "Ratio"], rows)


def _ratio(usual: float | None, large: float | None) -> str:
    return f"{large / usual:.2f}" if usual and large is not None else ""
