"""Plain labels for the names that options and the JSON use, and the one way to write an age."""

from watchrun.core.model import Source
from watchrun.core.policy import ANNOUNCED, HUMAN_CONFIRM, M2M_EXTERNAL, REMOTE
from watchrun.core.words.text import excerpt
from watchrun.core.words.units import format_duration

MAX_KIND = 24
_TIMEOUTS = {
    "stall_after": "stall limit",
    "m2m_internal": "local call",
    M2M_EXTERNAL: "service call",
    REMOTE: "remote reply",
    HUMAN_CONFIRM: "your answer",
    "human_biometric": "your sign-in",
    ANNOUNCED: "announced wait",
    "background": "background work",
}
_SOURCES = {Source.PID: "process", Source.FILE_CHANGE: "files", Source.GIT_HEAD: "git"}


def timeout_label(kind: str, width: int = MAX_KIND) -> str:
    """A worker may name a kind of its own."""
    return _TIMEOUTS.get(kind) or excerpt(kind.replace("_", " "), width)


def source_name(source: Source) -> str:
    return _SOURCES.get(source) or str(source)


def span(seconds: float) -> str:
    """In whole seconds. A verdict stores its ages in tenths, which must read as its reason does."""
    return format_duration(round(round(max(0.0, seconds), 1)))
