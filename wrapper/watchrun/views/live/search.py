"""The filter of the live views. static/search.js is its twin."""

import re

from watchrun.views.live.cards import GROUP_TITLES, Card

# These find the runs that are shown with them, and not a command or a task that holds one.
STATUS_WORDS = (
    "needs you|needs input|needs review|gate failed|gave up|over budget|usage limit|not watched"
    "|needs|you|input|review|running|finished|progressing|idle|stalled|unknown|undecided|paused"
    "|failed|stopped|lost|ended|passed|unproven|rejected"
)
_TERMS = re.compile(rf"(?P<status>{STATUS_WORDS.replace(' ', '[ _-]')})(?!\S)|\S+")


def matches(card: Card, query: str) -> bool:
    text = f"{card.name} {card.command} {card.task}".lower()
    shown = _words(f"{card.label} {card.word} {GROUP_TITLES[card.group]} {card.name}")
    return all(
        _words(term[0]) in shown or (not term["status"] and term[0] in text)
        for term in _TERMS.finditer(" ".join(query.lower().split()))
    )


def _words(text: str) -> str:
    """Each word follows a space, so that a search finds only the starts of words."""
    return " " + re.sub(r"[\s._-]+", " ", text.lower())
