"""Which of a run's events a person wants to hear of in the morning."""

from watchrun.core.events import EventKind
from watchrun.core.stored.account import SavedLaunch
from watchrun.core.stored.history import Entry
from watchrun.runs.directory import Run

BRIEF = 10.0
_K = EventKind
_BOOKKEEPING = {
    _K.STARTED, _K.EXITED, _K.RESTARTED, _K.GATE_STARTED, _K.GATE_DROPPED, _K.NOT_TYPED,
    _K.SUPERVISOR_REPLACED, _K.ALERT_DELIVERED, _K.PING_DELIVERED,
    # Each ends something whose length is told with its start.
    _K.RECOVERED, _K.RESUMED, _K.BACKGROUND_OVER,
    # Other parts of the report tell of these.
    _K.GATE_PASSED, _K.GATE_RETURNED, _K.GATE_FAILED, _K.CLOSING_ASKED, _K.DENIED, _K.UNPROVEN,
    _K.NEEDS_REVIEW, _K.GAVE_UP, _K.OVER_BUDGET, _K.ENDED,
}  # fmt: skip
_WAITS = {_K.NEEDS_INPUT, _K.BACKGROUND_WAIT, _K.PAUSED, _K.SUSPENDED}


def highlights(run: Run, entries: list[Entry]) -> list[Entry]:
    dull = _BOOKKEEPING if _gave_answers(run) else _BOOKKEEPING | {_K.ANSWERED}
    return [entry for entry in entries if entry.event.kind not in dull and not _is_brief(entry)]


def _is_brief(entry: Entry) -> bool:
    return entry.event.kind in _WAITS and entry.seconds is not None and entry.seconds < BRIEF


def _gave_answers(run: Run) -> bool:
    """With no `--answer`, every answer came from an agent's description and dismissed an offer."""
    saved = run.load(SavedLaunch)
    return saved is None or bool(saved.settings.get("answer"))
