"""Where a worker says that it stands: in a message, in OSC 7501, or in a line on the screen."""

import base64
import re

from msgspec.structs import replace

from watchrun.core import thresholds
from watchrun.core.model import Cue, Source, Statement
from watchrun.core.policy import Meaning
from watchrun.core.samples import Sample
from watchrun.core.text import excerpt
from watchrun.sensors.context import Context, Sensor
from watchrun.sensors.frames import essence
from watchrun.sensors.output import LAST_LINES, Shown, Signalled
from watchrun.system.debug import suppress
from watchrun.terminal.emulator import SignalKind

_OF_RULES = {cue.value: cue for cue in Cue} | {"turn_done": Cue.DONE}
_OF_STATES = {
    "working": Cue.WORKING,
    "blocked": Cue.ASKS,
    "error": Cue.ERROR,
    "done": Cue.DONE,
    "idle": Cue.IDLE,
}
_OWN = (Source.SCREEN, Source.HEARTBEAT, Source.NETWORK)  # files may be changed by the gate
_GRAVEST_FIRST = (Cue.FATAL, Cue.LIMIT, Cue.ERROR, Cue.ASKS, Cue.DONE, Cue.IDLE, Cue.WORKING)
_ENDS = (Cue.DONE, Cue.IDLE, Cue.ERROR)
# It must open its line, since prose and code mention limits too.
_LIMIT = re.compile(
    r"""(?ix) ^[^\w"'`#/*+|>›❯-]* (?:(?:\w+\ )?[\w.]*error\W+(?:429\W+)?)?
    (?: you(?:['’]ve|\ have)\ (?:hit|reached|exceeded)\ (?:your|the)\ (?:[\w-]+\ ){0,3}
        (?:limit|quota)
      | (?:[\w-]+\ ){0,2}(?:usage|rate|\d+-hour|daily|weekly|monthly|session)\ limit
        \ (?:reached|exceeded|hit)
      | rate.limited | quota\ exceeded | too\ many\ requests )\b"""
)


def _of_status(payload: str, time: float) -> Statement | None:
    fields, text = dict(part.partition("=")[::2] for part in payload.split(":")), ""
    with suppress(ValueError):
        text = base64.b64decode(fields.get("msg", "") + "==").decode("utf-8", "replace")
    cue = _OF_STATES.get(fields.get("state", ""))
    asks = cue is Cue.DONE and text.rstrip().endswith(("?", "？"))
    return Statement(Cue.ASKS if asks else cue, time, excerpt(text, 300)) if cue else None


class StatementSensor(Sensor):
    """It keeps `run.said`, which holds until the worker goes on or is typed into."""

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._declared: Statement | None = None
        self._status: Statement | None = None
        self._held: Statement | None = None
        self._lasting: Statement | None = None  # the program itself takes a status back
        self._at, self._resumed_at, self._lines_since = 0.0, 0.0, 0
        self._printed = self._has_worked = False
        self._shows_work = any(rule.meaning == "working" for rule in context.policy.rules)

    def fold(self, sample: Sample) -> None:
        run, declared = self.run, sample.declared
        self._expire()
        recent = run.output.shown[-LAST_LINES:]
        events: list[Shown | Signalled] = [*run.output.signals, *run.output.shown]
        for event in sorted(events, key=lambda each: each.time):
            if isinstance(event, Shown):
                self._read(event, recent=event.time >= recent[0].time)
            elif event.signal.kind is SignalKind.STATUS:
                self._read_status(_of_status(event.signal.text, event.time), event.at)
        if (said := declared.said) and said != self._declared:
            self._declared = said
            if self._printed and said.cue is Cue.DONE:
                self._held = None  # a turn that ends well has only mentioned its limit
            # A turn can start and fail within one sample, and its start must not undo its end.
            if not (said.cue is Cue.WORKING and self._held and self._held.at > said.at):
                self._hear(said, run.clock.at(said.at), printed=False)
        run.cost = run.cost if declared.cost is None else declared.cost
        self._expire()

    def _read(self, line: Shown, recent: bool) -> None:
        cues = [_OF_RULES[rule.meaning] for rule, _ in line.matches if rule.meaning in _OF_RULES]
        guesses = recent and line.fresh and self.run.policy.guesses_limits
        cues += [Cue.LIMIT] if guesses and _LIMIT.match(line.text) else []
        for rule, match in line.matches:
            if rule.meaning is Meaning.COST and match.groups() and match[1]:
                with suppress(ValueError):
                    self.run.cost = max(0.0, float(match[1].replace(",", "")))
        cue = min(cues, key=_GRAVEST_FIRST.index, default=None)
        if cue is Cue.WORKING or not (cue or self._shows_work):
            self._has_worked = True  # until then, an idle input box is only the start
        if cue is None:
            self._lines_since += line.fresh and bool(essence(line.text))
        elif line.fresh and (self._has_worked or cue is not Cue.DONE):
            text = "" if cue is Cue.DONE else excerpt(line.text, 300)
            self._hear(Statement(cue, line.time, text), line.at, printed=True)

    def _read_status(self, status: Statement | None, at: float) -> None:
        before, self._status = self._status, status
        if status and status.cue is Cue.WORKING:
            self._resumed_at = status.at
        self.run.output.claims_working = status is not None and status.cue is Cue.WORKING
        if not (before and status and replace(before, at=status.at) == status):
            self._lasting = status and replace(status, cue=self._graver(status))
            self._hear(self._lasting, at, printed=False)

    def _graver(self, status: Statement) -> Cue:
        """A status says that the turn is cut short, and its text may say why."""
        told = self._declared
        if status.cue is Cue.DONE and told and told.cue is Cue.ASKS and told.at > self._resumed_at:
            return Cue.ASKS  # keys that only closed a menu have not answered its question
        if status.cue not in (Cue.ERROR, Cue.ASKS):
            return status.cue
        meanings = {rule.meaning for rule, _ in self.run.output.rules.matches(status.text)}
        limit = Meaning.LIMIT in meanings or _LIMIT.match(status.text)
        return Cue.FATAL if Meaning.FATAL in meanings else Cue.LIMIT if limit else status.cue

    def _hear(self, new: Statement | None, at: float, printed: bool) -> None:
        held = self._held
        if held and held.cue is not Cue.WORKING:
            cue = new.cue if new else Cue.DONE
            graver = _GRAVEST_FIRST.index(cue) < _GRAVEST_FIRST.index(held.cue)
            cut_short = held.cue in (Cue.FATAL, Cue.LIMIT) or (printed and held.cue is Cue.ERROR)
            if cut_short and not graver and cue is not held.cue and (printed or cue in _ENDS):
                return  # the end of a turn follows whatever cut it short
            told = held is self._declared and held.cue in (Cue.DONE, Cue.ASKS)
            if told and new and new is self._lasting and cue in (Cue.DONE, Cue.IDLE):
                return  # a status does not know that the turn ended in a question
            just_told = not self._printed and at - self._at <= thresholds.AFTERMATH
            ended_well = held is self._declared and held.cue is Cue.DONE
            if printed and just_told and (ended_well or not graver):
                return  # the screen shows a little later what a message has said
        self._held, self._at, self._printed, self._lines_since = new, at, printed, 0

    def _expire(self) -> None:
        run, held, at = self.run, self._held, self._at
        shown_at = max((it.at for source, it in run.latest.items() if source in _OWN), default=at)
        went_on = shown_at > at + thresholds.AFTERMATH and (
            self._printed or run.beats_after(at) > 1
        )
        asks_again = self._printed and (run.asked_at or at) > at + thresholds.PROMPT_SETTLES
        buried = self._printed and self._lines_since > thresholds.LINES_AFTER_A_CUE
        typed = held is not self._lasting and (run.typed_at or at) > at
        if held and (went_on or asks_again or typed or (buried and held.cue is not Cue.DONE)):
            self._held = held = None
        settled = not self._printed or run.age(at) >= thresholds.PROMPT_SETTLES
        run.said = held if settled and held and held.cue is not Cue.WORKING else None
        run.said_at = at
