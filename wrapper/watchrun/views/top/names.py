"""Names, cut to a column so that they can still be told apart."""

from collections import defaultdict
from functools import lru_cache

from rich.cells import cell_len


@lru_cache(maxsize=4)
def cut_names(names: frozenset[str], width: int) -> dict[str, str]:
    """For each name that does not fit: its start and its end, or else the part that differs."""
    alike = defaultdict(list)
    for name in names:
        if cell_len(name) > width:
            head = _head(name, (width - 1) // 2)
            alike[f"{head}…{_head(name[::-1], width - 1 - cell_len(head))[::-1]}"].append(name)
    cut = {}
    for short, group in alike.items():
        columns = enumerate(zip(*group, strict=False))
        start = max(0, next((n for n, c in columns if len(set(c)) > 1), len(min(group))) - 2)
        for name in group:
            cut[name] = short if len(group) == 1 else f"…{_head(name[start:], width - 2)}…"
    return cut


def _head(text: str, cells: int) -> str:
    text = text[:cells]
    while cell_len(text) > cells:
        text = text[:-1]
    return text
