"""The filter of the live views. static/search.js is its twin."""

import re

from watchrun.views.live.cards import GROUP_TITLES, Card

# These find the runs that are shown with them, and not a command or a task that holds one.
STATUS_WORDS = (
    "needs you input review running finished progressing idle stalled unknown undecided paused"
    " failed stopped lost ended passed unproven rejected"
)


def matches(card: Card, query: str) -> bool:
    text = f"{card.name} {card.command} {card.task}".lower()
    shown = f"{card.label} {card.word} {GROUP_TITLES[card.group]} {card.name}".lower()

    def found(term: str) -> bool:
        anywhere = term not in STATUS_WORDS.split() and term in text
        return anywhere or any(word.startswith(term) for word in re.split(r"[\s._-]+", shown))

    return all(map(found, query.lower().split()))
