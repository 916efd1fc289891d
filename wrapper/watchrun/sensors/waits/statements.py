"""Where a worker says that it stands: in a message, in OSC 7501, or in a line on the screen.

A statement lapses when the worker is typed into or goes on. But a worker that waits may still print
a notice, or redraw after `fg`. So while it keeps listening for keys, output only sets a statement
aside, and the statement stands again once the worker is quiet.
"""

import base64
import re
from collections import deque

from cachetools import LRUCache
from msgspec.structs import replace

from watchrun.core import thresholds
from watchrun.core.declared import read_cost
from watchrun.core.model import Cue, Origin, Source, Statement
from watchrun.core.policy import Meaning, Rule
from watchrun.core.statements import GRAVEST_FIRST, prevailing
from watchrun.core.stored.samples import On, Sample
from watchrun.core.words.setbacks import FULL, setback_in, tells_of_a_limit
from watchrun.core.words.text import excerpt
from watchrun.sensors.content.deadlines import end_of, end_of_limit
from watchrun.sensors.content.refusals import (
    after_429,
    is_field,
    is_worded,
    may_name_reset,
    reset_in,
)
from watchrun.sensors.content.words import READ
from watchrun.sensors.context import Context, Sensor
from watchrun.sensors.screen.frames import essence
from watchrun.sensors.screen.output import LAST_LINES, Shown, ShownSignal
from watchrun.system.debug import suppress
from watchrun.terminal.emulator import SignalKind

CUE_LINES_KEPT = 16
LONGEST_REFUSAL, LONGEST_LEAD = 2000, 100
_OF_RULES = {cue.value: cue for cue in Cue} | {
    "turn_done": Cue.DONE,
    "full": Cue.ERROR,
    "answered": Cue.WORKING,
}
_OF_STATES = {
    "working": Cue.WORKING,
    "blocked": Cue.ASKS,
    "error": Cue.ERROR,
    "done": Cue.DONE,
    "idle": Cue.IDLE,
}
_OWN = (Source.SCREEN, Source.HEARTBEAT, Source.NETWORK)  # files may be changed by the gate
# It must open its line, since prose and code mention limits too.
_LIMIT = re.compile(
    r"""(?ix) ^[^\w"'`#/*+|>›❯-]* (?:(?:\w+\ )?[\w.]*error\W+(?:429\W+)?)?
    (?: you(?:['’]ve|\ have)\ (?:hit|reached|exceeded)\ (?:your|the)\ (?:[\w-]+\ ){0,3}
        (?:limit|quota)
      | (?:[\w-]+\ ){0,2}(?:usage|rate|\d+-hour|daily|weekly|monthly|session)\ limit
        \ (?:reached|exceeded|hit)
      | rate.limited | quota\ exceeded | too\ many\ requests )\b"""
)


def _squeezed(text: str) -> str:
    """The text without spaces, so that it can be found however it is wrapped."""
    return "".join(text.split())


def _from_its_cue(line: Shown) -> str:
    """The line's text, without a long start that a rule has passed over, as in a line of JSON."""
    start = min((it.start() for rule, it in line.matches if rule.meaning in _OF_RULES), default=0)
    return line.text[start:] if start > LONGEST_LEAD else line.text


def _of_status(payload: str, time: float) -> Statement | None:
    fields, text = dict(part.partition("=")[::2] for part in payload.split(":")), ""
    with suppress(ValueError):
        text = base64.b64decode(fields.get("msg", "") + "==").decode("utf-8", "replace")
    cue = _OF_STATES.get(fields.get("state", ""))
    return Statement(cue, time, excerpt(text, 300), lasting=True) if cue else None


def _with_reset(said: Statement, text: str, wall_offset: float) -> Statement:
    """The statement with its reset, if the text names one.

    An error with a 429 or a limit's words becomes a limit. A reset that is long past is unknown.
    """
    wall, refusal = said.at + wall_offset, after_429(text)
    if said.cue is Cue.ERROR and refusal is None and not tells_of_a_limit(text):
        return said
    if (refusal is None or is_worded(text)) and (until := end_of_limit(text[:READ], wall)):
        return replace(said, cue=Cue.LIMIT, until=until)
    until = reset_in(text if refusal is None else refusal, wall)
    return replace(said, cue=Cue.LIMIT, until=until if until and until >= wall else None)


class StatementSensor(Sensor):
    """Keeps `run.said` up to date with the statement that stands now."""

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._declared: Statement | None = None
        self._status: Statement | None = None
        self._held: Statement | None = None
        self._end: Statement | None = None  # of the latest turn
        self._nearby: deque[Shown] = deque(maxlen=2 * thresholds.LINES_AFTER_A_CUE)
        # Each line that gave a cue, and whether it has since left the screen.
        self._cue_lines: LRUCache[str, bool] = LRUCache(CUE_LINES_KEPT)
        self._refused, self._refused_at = "", 0.0
        self._looked_at = 0.0
        self._at = self._quiet_at = 0.0  # when it was said, and when it last came to stand
        self._resumed_at, self._line_at, self._lines_since = 0.0, 0.0, 0
        self._has_worked = self._is_aside = False
        self._shows_work = any(rule.meaning is Meaning.WORKING for rule in context.policy.rules)
        self._quotes_others = any(rule.after_failure for rule in context.policy.rules)
        self._reports_starts = self._shows_work
        self._is_described = any(rule.meaning in _OF_RULES for rule in context.policy.rules)

    def fold(self, sample: Sample) -> None:
        run, declared = self.run, sample.declared
        self._reports_starts |= declared.reports_starts
        run.has_hooks |= declared.reports_starts
        self._expire()
        recent = run.output.shown[-LAST_LINES:]
        events: list[Shown | ShownSignal] = [*run.output.signals, *run.output.shown]
        for event in sorted(events, key=lambda each: each.time):
            if isinstance(event, Shown):
                self._read(event, recent=event.time >= recent[0].time)
            elif event.signal.kind is SignalKind.STATUS:
                status = _of_status(event.signal.text, event.time)
                self._read_status(self._unless_behind(status, declared.said), event.at)
        if (said := declared.said) and said != self._declared:
            self._declared = said
            self._hear(said, run.clock.at(said.at))
        run.cost = run.cost if declared.cost is None else declared.cost
        self._find_reset()
        self._note_departures()
        self._expire()
        held, at = self._held, self._at
        # A line may be the start of a longer text, and a turn's end is followed by its prompt.
        is_urgent = held and held.cue is Cue.ASKS and not held.is_printed
        stands = not self._is_aside and (is_urgent or run.age(at) >= thresholds.PROMPT_SETTLES)
        run.said = held if stands and held and held.cue is not Cue.WORKING else None
        run.said_at = at

    def _read(self, line: Shown, recent: bool) -> None:
        self._nearby.append(line)
        for rule, match in line.matches:
            cost = read_cost(match[1] or "") if rule.meaning is Meaning.COST else None
            self.run.cost = self.run.cost if cost is None else cost
        rules = (rule for rule, _ in line.matches if self._counts(rule))
        cues = [_OF_RULES[rule.meaning] for rule in rules if rule.meaning in _OF_RULES]
        cue, origin = min(cues, key=GRAVEST_FIRST.index, default=None), Origin.DESCRIBED
        is_back = bool(self._cue_lines and self._cue_lines.get(_squeezed(line.text)))
        guesses = recent and (line.fresh or is_back) and self.run.policy.guesses_limits
        guesses = guesses and (self.run.has_failed or not self._quotes_others)
        is_full = any(rule.meaning is Meaning.FULL for rule, _ in line.matches)
        told = f"{FULL}: {_from_its_cue(line)}" if is_full else _from_its_cue(line)
        if guesses and cue not in (Cue.FATAL, Cue.LIMIT):
            refusal = self._refusal(line)
            if refusal or _LIMIT.match(line.text):
                cue, origin = Cue.LIMIT, origin if cue is Cue.ERROR else Origin.GUESSED
                told = refusal or told
        if cue and self.run.is_echo(line.text):
            return
        if cue is Cue.WORKING or not (cue or self._shows_work):
            self._has_worked = True  # until then, an idle input box is only the start
        if cue is None and line.fresh and essence(line.text):
            self._note_sequel(line)
            self._complete_error(line)
        elif cue and (line.fresh or is_back) and (self._has_worked or cue is not Cue.DONE):
            self._cue_lines[_squeezed(line.text)] = False
            if any(rule.meaning is Meaning.ANSWERED for rule, _ in line.matches):
                self._held = None  # whatever had failed, the agent's own retry has got through
            text = "" if cue is Cue.DONE else excerpt(told, 300)
            self._hear(Statement(cue, line.time, text, origin=origin), line.at, told)

    def _counts(self, rule: Rule) -> bool:
        is_early = rule.after_failure and not self.run.has_failed
        return not is_early and not (rule.stands_in and self.run.has_hooks)

    def _refusal(self, line: Shown) -> str:
        """A 429's lines, once they name its reset. Its other headers belong to it too."""
        if after_429(line.text) is not None and not self._counts_up():
            self._refused, self._refused_at = line.text, line.at
        elif not self._refused or line.at - self._refused_at > thresholds.AFTERMATH:
            return ""
        elif may_name_reset(line.text):
            self._refused = f"{self._refused}\n{line.text}"[:LONGEST_REFUSAL]
        elif not is_field(line.text):
            return ""
        is_timed = reset_in(after_429(self._refused) or "", self.run.clock.wall) is not None
        return self._refused * is_timed

    def _counts_up(self) -> bool:
        return any(re.search(r"\b428\b", line.text) for line in self._nearby)

    def _note_sequel(self, line: Shown) -> None:
        """Count a line that followed the statement, and note whether it followed a limit.

        Lines that come far apart are separate notices, and restart the count. That stops once a
        limit has reset, since they may then be work. A line that names the limit's reset belongs to
        the limit's own message.
        """
        held, is_apart = self._held, line.at - self._line_at > thresholds.STILL_AFTER
        has_reset = held and held.until is not None and held.until <= self.run.clock.wall
        starts_over = is_apart and held and held.origin is not Origin.GUESSED and not has_reset
        self._lines_since, self._line_at = 1 if starts_over else self._lines_since + 1, line.at
        if held and held.cue is Cue.LIMIT and not held.followed:
            in_words = not held.is_printed and line.at <= self._at + thresholds.AFTERMATH
            text = line.text if held.until else f"{held.text[-40:]} {line.text.strip()}"
            if not in_words and not end_of(text[-READ:], self.run.clock.wall):
                self._held = replace(held, followed=True)

    def _complete_error(self, line: Shown) -> None:
        """An error that is wrapped may name its cause only with the next line."""
        held, is_next = self._held, self._lines_since == 1
        if held and held.cue is Cue.ERROR and held.is_printed and not setback_in(held.text):
            whole = excerpt(f"{held.text} {line.text}", 600)
            if is_next and line.at <= self._at + thresholds.AFTERMATH and setback_in(whole):
                self._held = replace(held, text=whole)

    def _unless_behind(self, status: Statement | None, told: Statement | None) -> Statement | None:
        """The status, unless it says `working` only of commands that a finished turn has left."""
        is_left = told and told.cue is Cue.DONE and told.background and told.at > self.run.last_sent
        if status and told and is_left and status.cue is Cue.WORKING:
            return replace(told, at=max(told.at, status.at))
        return status

    def _read_status(self, status: Statement | None, at: float) -> None:
        before, self._status = self._status, status
        works = self.run.output.claims_working = status is not None and status.cue is Cue.WORKING
        if status and works:
            self._resumed_at, self._reports_starts = status.at, True
        if status is None:
            self._held = None if self._held and self._held.lasting else self._held
        elif not before or replace(before, at=status.at) != status:
            self._hear(replace(status, cue=self._graver(status)), at)

    def _graver(self, status: Statement) -> Cue:
        """The status's cue, or a graver one if its text shows a limit or a dead end."""
        told = self._declared
        if status.cue is Cue.DONE and told and told.cue is Cue.ASKS and told.at > self._resumed_at:
            return Cue.ASKS  # keys that only closed a menu have not answered its question
        if status.cue not in (Cue.ERROR, Cue.ASKS):
            return status.cue
        meanings = {rule.meaning for rule, _ in self.run.output.rules.matches(status.text)}
        limit = Meaning.LIMIT in meanings or _LIMIT.match(status.text)
        return Cue.FATAL if Meaning.FATAL in meanings else Cue.LIMIT if limit else status.cue

    def _hear(self, new: Statement, at: float, whole: str = "") -> None:
        """Take in a new statement. `whole` is its full line, of which it holds only an excerpt."""
        if new.cue in (Cue.LIMIT, Cue.ERROR) and not new.until:
            new = _with_reset(
                new, (whole or new.text)[:LONGEST_REFUSAL], self.run.clock.wall_offset
            )
        before = self._held
        if before and not before.lasting and before.at < self.run.last_sent <= new.at:
            before = None  # it has been answered, within this same sample
        if before and before.until and before.until <= new.at + self.run.clock.wall_offset:
            before = replace(before, until=None)  # that wait is over, and says nothing of this one
        self._held = prevailing(before, new)
        if new.cue is Cue.DONE:
            self._end = new
        elif before and before.cue is Cue.LIMIT and self._held.cue is Cue.WORKING:
            # News that the limit has lifted may come after the turn's end, which the limit hid.
            self._held = self._end if self._end and self._end.at > new.at else self._held
        if self._held != before:
            typed_at = self.run.typed_at if self.run.last_key < new.at else None
            self._at, self._quiet_at = at, max(at, typed_at or at)
            self._lines_since, self._is_aside = 0, False

    def _note_departures(self) -> None:
        """Note the cue lines that have left the screen. Only those count again if redrawn."""
        looked_at, self._looked_at = self._looked_at, self.run.output.frames.time
        if looked_at != self._looked_at and not all(self._cue_lines.values()):
            screen = _squeezed("".join(self.run.output.emulator.display()))
            for text, has_left in list(self._cue_lines.items()):
                self._cue_lines[text] = has_left or text not in screen

    def _find_reset(self) -> None:
        """Look for a limit's reset on the lines beside it, where it may be wrapped over two."""
        held = self._held
        if held and held.cue is Cue.LIMIT and not held.until:
            lines = [line for line in self._nearby if line.at > self._at - thresholds.AFTERMATH]
            for before, line in zip(["", *(it.text for it in lines)], lines, strict=False):
                text = f"{before[-40:]} {line.text.strip()}"[-READ:]
                until = end_of(text, line.time + self.run.clock.wall_offset)
                if until and until > (held.until or 0.0):  # its own retry may come long before
                    self._held = held = replace(held, until=until)
            self._nearby = deque(lines[-1:], self._nearby.maxlen)

    def _expire(self) -> None:
        run, held, at = self.run, self._held, self._at
        if held is None or held.cue is Cue.WORKING:
            return
        answered_at = run.last_key if held.cue is Cue.ASKS else run.last_sent
        typed = not held.lasting and answered_at > held.at
        is_buried = held.is_printed and self._lines_since > thresholds.LINES_AFTER_A_CUE
        asks_again = held.is_printed and (run.asked_at or at) > at + thresholds.PROMPT_SETTLES
        went_on = self._has_gone_on(held)
        if typed or asks_again or (is_buried and held.cue is not Cue.DONE):
            self._held = None
        elif went_on or (run.typed_at or self._quiet_at) > self._quiet_at:
            self._held = None if went_on and not self._may_still_wait(held) else held
            self._is_aside = not self._is_quiet()
            self._quiet_at = self._quiet_at if self._is_aside else run.now

    def _shown_at(self) -> float:
        signs = (sign.at for source, sign in self.run.latest.items() if source in _OWN)
        return max(signs, default=self._at)

    def _has_gone_on(self, held: Statement) -> bool:
        since = max(self._at, self._quiet_at - thresholds.AFTERMATH)
        is_more = held.is_printed or self.run.beats_after(since) > 1
        is_shown = is_more and self._shown_at() > since + thresholds.AFTERMATH
        return is_shown and not self._is_anothers_output(held)

    def _is_anothers_output(self, held: Statement) -> bool:
        """Whether new output must be another program's, such as a server's on the same terminal.

        That is so if the worker would have reported a new turn, and has not.
        """
        run = self.run
        if not (self._reports_starts and held.is_message) or self._has_reported():
            return False
        if held.cue is Cue.DONE and not self._is_described and self._status is None:
            return True  # a known agent may wake by itself, and show that before it reports it
        is_unseen = run.sample.held or run.blocked_on(On.STOPPED)
        return held.cue is not Cue.ASKS and bool(
            is_unseen or run.blocked_on(On.TERMINAL, main=True)
        )

    def _has_reported(self) -> bool:
        reported = self.run.latest.get(Source.HEARTBEAT)
        return bool(reported and reported.at > self._at + thresholds.AFTERMATH)

    def _may_still_wait(self, held: Statement) -> bool:
        """Whether the worker's output since the statement can be a notice, and not new work."""
        run = self.run
        if held.cue is Cue.ASKS or self._has_reported():
            return False
        if self._reports_starts and held.cue is Cue.DONE:
            return True
        is_long = self._lines_since > thresholds.LINES_AFTER_A_CUE and held.cue is not Cue.DONE
        is_raw = run.sample.tty is not None and not run.sample.tty.canonical
        is_unseen = run.sample.held or run.blocked_on(On.STOPPED) or run.is_between_waits
        listens = is_raw or is_unseen or run.blocked_on(On.TERMINAL, On.POLL)
        return bool(listens) and not is_long

    def _is_quiet(self) -> bool:
        """Whether the worker has been still for long enough for its statement to stand again.

        A worker that does not report its turns gets longer, as it may be thinking in a new one.
        """
        run = self.run
        still_for = run.age(max(self._shown_at(), run.typed_at or 0.0))
        if self._reports_starts:
            return still_for >= thresholds.AFTERMATH
        is_busy = run.output.spins or run.busy or run.asked_at is not None
        return still_for >= min(run.window, thresholds.NOTICE_SETTLES) and not is_busy
