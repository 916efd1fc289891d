"""The one exception that reaches a person, as a single line with no traceback."""

from collections.abc import Iterable


class UserError(Exception):
    """Something the user can put right. The message says what happened and what to do."""


def did_you_mean(word: str, known: Iterable[str], cutoff: float = 0.6) -> str:
    """A suffix for an error message that names the nearest known word, if one is near."""
    import difflib

    nearest = difflib.get_close_matches(word, list(known), n=1, cutoff=cutoff)
    return f'; did you mean "{nearest[0]}"?' if nearest else ""
