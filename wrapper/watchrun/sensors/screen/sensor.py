"""What the screen amounts to: a loop, a spinner, or a reason for doubt."""

from collections.abc import Iterator

from msgspec.structs import replace

from watchrun.core import thresholds
from watchrun.core.model import Evidence, Source
from watchrun.core.stored.samples import Sample
from watchrun.core.verdict.facts import Basis, Cause, Doubt, Fact, Ground, Repetition
from watchrun.core.words.text import quote
from watchrun.core.words.units import format_size, plural
from watchrun.sensors.content.words import AWAITS_OTHERS
from watchrun.sensors.context import Sensor
from watchrun.sensors.waits.retries import own_retry, wait_for_model


class ScreenSensor(Sensor):
    def fold(self, sample: Sample) -> None:
        self.run.output.loops.note_connections(sample.opened)

    def facts(self) -> Iterator[Fact]:
        run, output = self.run, self.run.output
        loop = output.loops.repetition(run.now, run.progress_at, run.work_at, run.requests)
        found, ticker = run.evidence(Source.SCREEN, "no content"), output.ticker
        notes = [f"the rule {quote(it)} took too long, and is off" for it in output.rules.stopped]
        if run.within(output.frames.skipped_at, run.window):
            notes.append("output came too fast to read all of it")
        yield from (Doubt(Ground.PARTLY_BLIND, note) for note in notes)
        yield from self._doubts()
        if retry := own_retry(run):
            yield from wait_for_model(run, retry)
        elif loop:
            yield (loop := self._weighed(loop))
            if Basis.WORDS in loop.bases and run.within_remote(loop.since):
                yield Doubt(Ground.INCIDENTAL, "work may go on beside an error that repeats")
        if output.animated and ticker.text and not output.loops.going:
            yield Cause(f"only a spinner or a clock moves ({quote(ticker.text, 50)})")

        detail = found.detail
        if loop and not found.fresh:
            detail = f"{loop.what} seen {plural(loop.count, 'time')}, no new content"
        elif ticker.redraws and not found.fresh:
            detail = f"{plural(ticker.redraws, 'redraw')}, no new content: {quote(ticker.text)}"
        notes += ["it says that it is working, which proves nothing"] * output.claims_working
        yield Evidence(Source.SCREEN, found.fresh, "; ".join([detail, *notes]))
        at = output.frames.output_at
        detail = "nothing written" if at is None else f"last written {run.ago(at)}"
        since = f"; {format_size(output.bytes)} since the last progress" if output.bytes else ""
        yield Evidence(Source.OUTPUT, run.within(at, run.window), detail + since)

    def _weighed(self, loop: Repetition) -> Repetition:
        """The loop, with any further basis that its words give it.

        Past the `remote` timeout, a repeated line is proof if it says that the worker waits, or
        says beside a deadlock that the worker is alive. Lines that repeat during one long request
        belong to that wait, and are no loop.
        """
        run, bases = self.run, loop.bases
        says = [] if loop.circles or run.within_remote(loop.since) else run.output.loops.says()
        if any(words.idle for words in says):
            bases |= {Basis.DECLARED}
        elif any(words.alive for words in says) and run.cause and not run.stillness.unless:
            bases |= {Basis.KERNEL}
        awaits = run.asked_at is not None and run.age(run.asked_at) > thresholds.REPLY_SETTLES
        excused = awaits and run.requests < thresholds.LOOP_REPEATS and not loop.circles
        return replace(loop, bases=bases, going=loop.going and not excused)

    def _doubts(self) -> Iterator[Doubt]:
        run, output, ticker = self.run, self.run.output, self.run.output.ticker
        if (sign := run.doubted.get(Source.SCREEN)) and run.within(sign.at, run.window):
            yield Doubt(Ground.UNCLEAR_CHANGE, sign.detail)
        if ticker.counts_down(run.now) and not output.loops.going:
            detail = f"it counts down to something: {quote(ticker.text, 50)}"
            yield Doubt(Ground.COUNTS_DOWN, detail)
        if run.within(output.loops.last_at, run.window):
            yield Doubt(Ground.JUST_BEGUN, "it has only just repeated a line")
        last = ticker.text if output.animated and ticker.text else output.last_said
        patient = run.age(run.work_at) > run.window and run.within_remote(run.progress_at)
        if patient and (AWAITS_OTHERS.search(last) or any(it.awaits for it in output.loops.says())):
            yield Doubt(Ground.AWAITS_OTHERS, "it says that it waits for the work of others")
