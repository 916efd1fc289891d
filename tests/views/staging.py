"""Run directories written directly, for states that a real run is slow to reach or to hold."""

import os
import time

import msgspec

from watchrun.core.doubts import DoubtKind, PassDoubt
from watchrun.core.events import Event
from watchrun.core.model import (
    VERDICT_LIFETIME,
    Activity,
    Assessment,
    Evidence,
    Gate,
    Phase,
    Source,
    State,
    Timeout,
    Transport,
    Verdict,
)
from watchrun.core.outcome import Outcome
from watchrun.core.policy import Launch
from watchrun.core.stored.files import KeptEvidence, Mark, Pids, Snapshot, Terms
from watchrun.core.stored.records import Kind, pack_size
from watchrun.core.words.units import iso
from watchrun.runs.directory import OUTPUT, TIMELINE
from watchrun.runs.events import append_event
from watchrun.runs.home import Home
from watchrun.runs.log import LogWriter
from watchrun.runs.rounds import Round, keep_round
from watchrun.system import clock

MARKUP = "<img src=x onerror=document.title='taken'><b>html</b> [bold red]rich[/] [/nothing] $x"
ESCAPES = "\x1b]0;taken\x07\x1b[2J\x9b31m\u202e"
SKIPPED = PassDoubt(DoubtKind.WEAKENED, "test_totals.py now skips test_cents")
HOSTILE_NAME = "<img src=x>[blink]\x1b[2J"


class Staged:
    """It holds the run's lock, as a keeper would, and answers no request."""

    def __init__(self, home, name, command, cwd):
        self.run, self._lock = home.create(Launch(tuple(command), name), cwd)
        self.id = self.run.id

    def judge(self, state, reason="as staged", lifetime=VERDICT_LIFETIME, **found):
        usual = {
            "activity": Activity.BUSY if state is State.PROGRESSING else Activity.QUIET,
            "transport": Transport.HEALTHY,
        }
        now = clock.moment()
        verdict = Verdict(Assessment(state, 0.93, reason, **usual | found), 1, now.after(lifetime))
        self.run.store(Snapshot(now, Phase.RUNNING, 1, 1, Pids(), verdict=verdict))
        return self

    def end(self, status=0, ago=0.0, **stored):
        stored = {"exit_code": status, "status": status, "note": f"exited {status}"} | stored
        self.run.store(Snapshot(clock.moment().after(-ago), Phase.ENDED, 1, 1, Pids(), **stored))
        return self.abandon()

    def unproven(self, **stored):
        note = f"its gate passed, but {SKIPPED.message}"
        ending = {"outcome": Outcome.UNPROVEN, "check": Gate.PASSED, "doubts": (SKIPPED,)}
        return self.end(123, exit_code=0, note=note, **ending | stored)

    def terms(self, **terms):
        self.run.store(msgspec.structs.replace(self.run.meta(), terms=Terms(**terms)))
        return self

    def rounds(self, *results):
        """Each is a status and an output."""
        for number, (status, output) in enumerate(results, 1):
            how = f"failed (exited {status})" if status else "passed"
            keep_round(self.run, Round(number, time.time(), status, how), output.encode())
            self.run.replace("gate.log", output.encode())
        return self.amend(rounds=len(results))

    def amend(self, **stored):
        self.run.store(msgspec.structs.replace(self.run.snapshot(), **stored))
        return self

    def abandon(self):
        if self._lock is not None:
            os.close(self._lock)
        self._lock = None
        return self

    def write(self, text):
        size = Kind.RESIZE, pack_size(24, 200)
        return self._log(OUTPUT, size, (Kind.TERMINAL, text.encode()))

    def mark(self, *marks):
        return self._log(TIMELINE, *((Kind.MARK, msgspec.json.encode(mark)) for mark in marks))

    def note(self, kind, message, ago=0.0, **fields):
        append_event(self.run, Event(iso(time.time() - ago), kind, message, **fields))
        return self

    def _log(self, name, *records):
        writer = LogWriter(self.run.path, name, 1 << 24, lambda _: b"")
        for kind, data in records:
            writer.append(kind, clock.now(), data)
        writer.flush()
        writer.close()
        return self


class Stage:
    def __init__(self, path):
        self.home = Home(path)
        self._staged = []

    def add(self, name, command=("agent.py",), cwd="/project"):
        self._staged.append(Staged(self.home, name, command, cwd))
        return self._staged[-1]

    def spinner(self, name="spinner"):
        """Output all the time, and new content never."""
        now = time.time()
        marks = (Mark(now - ago, State.STALLED, (Source.OUTPUT,)) for ago in range(60, -60, -10))
        return (
            self.add(name)
            .mark(*marks)
            .write("compiling\r\n| Thinking")
            .note("stalled", "only a spinner moves")
            .judge(
                State.STALLED,
                "only a spinner moves",
                evidence=(Evidence(Source.SCREEN, False, "2,500 redraws"),),
                progress_age=250.0,
                timeout=Timeout("remote", 150.0, 600.0),
            )
        )

    def hostile(self):
        """Markup and escape sequences in everything that a worker can choose."""
        text = MARKUP + ESCAPES
        staged = self.add(HOSTILE_NAME, ["echo", text.replace("'", "")], cwd=text)
        staged.run.replace("gate.log", text.encode())
        staged.run.store(KeptEvidence(time.time(), 1, text, (text,), (text,), {1: text}))
        found = {"evidence": (Evidence(Source.SCREEN, True, text),), "timeout": Timeout(text, 1, 9)}
        return staged.write(MARKUP).note("stalled", text).judge(State.IDLE, text, **found)

    def close(self):
        for staged in self._staged:
            staged.abandon()
