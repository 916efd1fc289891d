"""Waits for a person: the program says so, the kernel does, or a still screen suggests it."""

from collections.abc import Iterator
from typing import NamedTuple

from watchrun.core import thresholds
from watchrun.core.model import Activity, Cue, Obstacle, Prompt
from watchrun.core.policy import ANNOUNCED, HUMAN_CONFIRM
from watchrun.core.stored.samples import On, Sample, ThreadWait
from watchrun.core.verdict.facts import Basis, Doubt, Fact, Ground, Rank, Wait
from watchrun.core.words.text import excerpt, quote
from watchrun.sensors.content.words import ASKS_FOR_PERSON
from watchrun.sensors.context import Context, Sensor
from watchrun.sensors.screen.frames import essence
from watchrun.sensors.waits.choices import read_choices
from watchrun.sensors.waits.questions import MAX_QUESTION, Question, read_question
from watchrun.sensors.waits.secrets import asks_for_a_secret, labels_a_secret, without_mask
from watchrun.terminal.emulator import SignalKind

_AFTER = {
    Cue.ASKS: "a person",
    Cue.DONE: "its next task",
    Cue.IDLE: "its next task",
    Cue.ERROR: "a person, after an error",
    Cue.LIMIT: "a person, at a usage limit",
    Cue.FATAL: "a person, since it cannot go on",
}


class _Asking(NamedTuple):
    what: str
    since: float
    basis: Basis = Basis.STRUCTURE
    sure: bool = False
    rank: Rank = Rank.LIKELY_PROMPT


class PromptSensor(Sensor):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._question = Question()
        self._read_at: float | None = None
        self._read_line = 0  # the id of the cursor's line at that reading
        self._reading_since: float | None = None
        self._call: tuple[SignalKind, float, str] | None = None  # a title, notification or bell
        self._asked: tuple[str, str] | None = None  # the prompt's id, and its essence
        self._typed_at: float | None = None
        self._standing: tuple[Prompt, float | None] | None = None  # and when the screen changed
        self._asked_in_line = ""  # the latest question after which the cursor waited

    def fold(self, sample: Sample) -> None:
        run, output = self.run, self.run.output
        if run.typed_at != self._typed_at:
            self._typed_at, self._asked, self._standing = run.typed_at, None, None
            self._call = self._call if self._call and self._call[0] is SignalKind.TITLE else None
            deaf = run.threads and not (run.waits_unread or run.blocked_on(On.TERMINAL, On.POLL))
            if self._reading_since is not None or self._raw or not deaf:
                run.release("it got input", run.typed_at or run.now)
        for signal, at, _ in output.signals:
            kind = self._call[0] if self._call else None
            if signal.kind is SignalKind.TITLE and not ASKS_FOR_PERSON.search(signal.text):
                self._call = None if kind is SignalKind.TITLE else self._call
            elif (
                signal.kind not in (SignalKind.STATUS, SignalKind.PROGRESS)
                and kind is not SignalKind.TITLE
            ):
                weaker = signal.kind is SignalKind.BELL and kind is not None
                self._call = self._call if weaker else (signal.kind, at, signal.text)
        if self._call and self._call[0] is not SignalKind.TITLE and run.beats_after(self._call[1]):
            self._call = None
        since = self._reading_since
        if not sample.held and sample.tree:
            self._reading_since = (
                (run.now if since is None else since) if run.blocked_on(On.TERMINAL) else None
            )
        if (
            since is not None
            and self._reading_since is None
            and run.age(since) >= thresholds.REPLY_SETTLES
        ):
            run.release("its prompt ended", run.now)
        if self._asked and any(
            it.fresh and essence(it.text) == self._asked[1] for it in output.shown
        ):
            self._asked = None  # the same question, asked again

    @property
    def _raw(self) -> bool:
        return self.run.sample.tty is not None and not self.run.sample.tty.canonical

    @property
    def _secret(self) -> bool:
        tty = self.run.sample.tty
        return tty is not None and tty.canonical and not tty.echo

    def facts(self) -> Iterator[Fact]:
        run, output, said = self.run, self.run.output, self.run.said
        shown = output.changed_at, output.emulator.cursor_line().id
        is_unread = shown != (self._read_at, self._read_line)
        if is_unread and run.age(run.progress_at) >= thresholds.TRIAL:
            self._read_at, self._read_line = shown
            self._question = self._read_question()
        question = self._question if output.changed_at == self._read_at else Question()
        text = question.text or output.bare_prompt
        asking = self._evident(question) or self._likely(question)
        limit: float | None = run.policy.timeout(HUMAN_CONFIRM)
        after_prose = said is not None and said.cue is not Cue.ASKS and not run.asks_anew
        waits = asking or said
        choices = read_choices(output.emulator, text, after_prose, run.screen) if waits else ()
        is_other = choices or (run.asks_anew and asking)
        if said and not (is_other and said.cue is not Cue.ASKS):
            if said.until and said.until > run.clock.wall:
                return  # it waits for the reset
            if asking or said.cue not in (Cue.LIMIT, Cue.FATAL):
                asking = _Asking(_AFTER[said.cue], run.said_at, Basis.DECLARED, True, Rank.PROMPT)
                limit = limit if said.cue is Cue.ASKS else None
                text = (text if choices else "") or said.text or text
        elif said and not asking:
            asking = _Asking("an answer", run.said_at, sure=True, rank=Rank.PROMPT)
        if asking is None:
            if standing := self._still_standing():
                yield standing
            else:
                self._asked = self._standing = None
            if self._may_be_asking(question):
                yield Doubt(Ground.JUST_ASKED, "it may have just begun to ask something")
            return
        # The person's time starts anew with each key, and with each thing shown to them.
        since = max(asking.since, run.progress_at, run.person_at or 0.0)
        what = asking.what + (f": {quote(text)}" if text else "")
        kind = HUMAN_CONFIRM if limit else ANNOUNCED
        yield Wait(
            kind, what, since, limit, asking.rank, asking.basis, Activity.WAITING_INPUT, asking.sure
        )
        if asking.sure or choices:
            yield Doubt(Ground.MAY_BE_AT_A_PROMPT, "it may be at a prompt")
        # A menu whose question is still to be read would get a second id a moment later.
        unread = choices and output.changed_at != self._read_at
        if not unread and not run.within(run.typed_at, thresholds.PROMPT_SETTLES):
            if self._asked is None or self._asked[1] != essence(text):
                self._asked = f"{round(run.clock.mark * 1000):x}", essence(text)
            is_field = self._raw and not said and not choices
            secret = self._secret or labels_a_secret(text)
            secret = secret or (is_field and asks_for_a_secret(text, run.screen))
            text = without_mask(text) if secret else text
            if said and said.cue is Cue.ASKS and said.text not in text:
                text = f"{text} ({said.text})"  # "Proceed?" alone does not say with what
            labels, keys = zip(*choices, strict=True) if choices else ((), ())
            text = excerpt(text, MAX_QUESTION)
            prompt = Prompt(self._asked[0], text, labels, secret, keys * all(keys))
            self._standing = (prompt, output.changed_at) if text and not said else None
            yield prompt
        elif choices:
            yield Obstacle.QUESTION

    def _read_question(self) -> Question:
        """A bare Enter leaves a question looking unanswered. Only the cursor has moved on."""
        emulator = self.run.output.emulator
        question = read_question(emulator, self.run.screen)
        if not emulator.cursor_visible or not question.text:
            return question
        if question.text in emulator.cursor_line().text:
            self._asked_in_line = question.text
        elif question.text == self._asked_in_line:
            return Question(emulator.before_cursor().strip(), question.prompting)
        return question

    def _still_standing(self) -> Prompt | None:
        """Work in the background ends the wait, but the question can still be answered."""
        if self._standing is None or self._asked is None:
            return None
        prompt, changed_at = self._standing
        listens = self._reading_since is not None or (self._raw and self.run.may_listen())
        return prompt if listens and changed_at == self.run.output.changed_at else None

    def _may_be_asking(self, question: Question) -> bool:
        """A prompt takes a moment to be believed, and the stall window may run out meanwhile."""
        run = self.run
        reads = run.within(self._reading_since, thresholds.PROMPT_SETTLES)
        young = run.within(run.progress_at, thresholds.STILL_AFTER)
        return reads or (young and (self._raw or question.prompting))

    def _evident(self, question: Question) -> _Asking | None:
        """The program has called for its person, or the kernel shows it reading the terminal."""
        run, output, since = self.run, self.run.output, self._reading_since
        if self._call and self._call[0] is not SignalKind.BELL:
            kind, at, _ = self._call
            if (kind is SignalKind.TITLE or not output.animated) and not run.works_on_after(at):
                return _Asking("a person", at, Basis.DECLARED, True, Rank.PROMPT)
        reader = run.blocked_on(On.TERMINAL, main=True)
        # A thread that only listens for a cancel key reads the terminal too, under a spinner.
        asked = reader or not output.spins or question.offers_choice
        if since is not None and asked and run.age(since) >= thresholds.PROMPT_SETTLES:
            if run.works_on_after(since) or run.age(run.progress_at) < thresholds.PROMPT_SETTLES:
                return None
            what = ("a password" if self._secret else "input") + self._to(reader)
            return _Asking(what, since, Basis.KERNEL, reader is not None, Rank.PROMPT)
        if self._secret and question.prompting and not output.animated and run.may_listen():
            return _Asking("a password", run.progress_at, Basis.KERNEL, True, Rank.PROMPT)
        return None

    def _likely(self, question: Question) -> _Asking | None:
        """An event loop hides what it waits for. The terminal's modes and a still screen tell."""
        run, output, raw, since = self.run, self.run.output, self._raw, self.run.progress_at
        polls = run.blocked_on(On.POLL, On.TERMINAL, On.UNNAMED) or (
            run.waits_unread and not run.threads
        )
        hears = polls or (raw and question.offers_choice and run.may_listen())
        if (
            run.sample.tty is None
            or not hears
            or run.busy
            or run.age(since) < thresholds.STILL_AFTER
        ):
            return None
        listener = next((each for each in reversed(run.threads) if each.for_keys), None)
        to = self._to(listener)
        if question.offers_choice and (raw or not output.animated):
            return _Asking(f"an answer{to}", since, sure=not output.animated)
        several = run.sample.tree is not None and run.sample.tree.count > 1
        if output.bare_prompt and output.animated and run.waits_unread and several:
            return _Asking("input, perhaps", since)
        ticks = output.ticker.counts_down(run.now) or output.ticker.tells_the_time(run.now)
        if output.spins and not (raw and ticks and not output.claims_working):
            return None
        if question.prompting:
            return _Asking(f"input{to}", since, sure=raw)
        if (raw or listener or self._call) and not output.animated:
            return _Asking(f"keys{to}, with its screen still", since)
        return None

    def _to(self, thread: ThreadWait | None) -> str:
        tree = self.run.sample.tree
        return f" to {thread.name}" if thread and tree and tree.count > 1 else ""
