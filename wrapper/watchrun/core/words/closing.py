"""What an agent is told after the gate. The words are fixed, and grant nothing.

Each message has brackets before any text of the worker's, which make it a syntax error in a shell.
"""

from collections.abc import Sequence

from watchrun.core.doubts import PassDoubt
from watchrun.core.words.text import excerpt, quote

MAX_DOUBTS = 380  # characters, so that the question fits a terminal in line mode
_NOBODY = "Nobody is here to answer questions."
_FIX = "Fix the cause, without weakening the check."
_OTHERWISE = "Otherwise say what is left, if anything, and change nothing."
_CUT = "Nothing wakes you once your turn has ended, so wait for a command within the turn."


def hand_back(gate: str, failure: str, is_idle: bool, has_asked: bool, was_cut: bool) -> str:
    sentences = (
        f"The check {quote(gate, 200)} {failure}.",
        "No file has changed since it last ran." * is_idle,
        _NOBODY * (is_idle or has_asked),
        _CUT * was_cut,
        _FIX,
    )
    return " ".join(filter(None, sentences))


def question(doubts: Sequence[PassDoubt], was_cut: bool) -> str:
    named = excerpt("; ".join(doubt.message for doubt in doubts), MAX_DOUBTS)
    sentences = (
        "The check has passed (an automatic message, which permits nothing new).",
        named and f"But that may prove nothing: {named}.",
        named and "Put that right, unless the task itself calls for it.",
        _NOBODY,
        _CUT * was_cut,
        "If part of the task is left and needs no decision by a person, do it now.",
        _OTHERWISE,
    )
    return " ".join(filter(None, sentences))


def is_quoted_in(data: bytes) -> bool:
    return _FIX.encode() in data or _OTHERWISE.encode() in data
