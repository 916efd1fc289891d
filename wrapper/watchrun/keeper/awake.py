"""`--keep-awake`: holding off idle sleep while the run has work to do.

The system's inhibitor runs `cat` on a pipe that only the keeper can write to. So the hold ends when
the keeper closes the pipe, or dies in any way at all.
"""

import os

from watchrun.core.exits import describe_exit
from watchrun.core.lifecycle.state import Lifecycle
from watchrun.core.model import Phase
from watchrun.core.standing import PUT_ASIDE, waits_for_a_person
from watchrun.core.words.text import excerpt
from watchrun.keeper.helpers import Helpers
from watchrun.system.debug import suppress
from watchrun.system.inhibitors import inhibitors
from watchrun.system.platform import PLATFORM

# A machine that has been idle sleeps the moment that it may. So the hold outlasts a question that
# passes by itself, and gives the notification of one that stays a chance to leave.
LINGER, LINGER_WHILE_SENDING = 10.0, 120.0
TRY_AGAIN_AFTER = 60.0  # as when a desktop's session or logind is restarted
COMPLAINT_READ = 4096


class Awake:
    """`fault` says why the hold that was last wanted could not be had."""

    def __init__(self, helpers: Helpers) -> None:
        self._helpers = helpers
        self._pipe: int | None = None
        self._holder: int | None = None
        self._untried: list[list[str]] = []
        self._complaints: list[str] = []
        self._waits_since: float | None = None
        self._tried_at = -TRY_AGAIN_AFTER
        self.fault = ""

    def follow(self, life: Lifecycle, now: float, wall: float, is_sending: bool) -> None:
        if life.phase is Phase.ENDED:  # the keeper's exit lets go, once it has tidied up
            return
        if not waits_for_a_person(life, wall):
            self._waits_since = None
            if self._pipe is None and now >= self._tried_at + TRY_AGAIN_AFTER:
                self._tried_at, self._complaints = now, []
                self._untried = inhibitors(f"the run {self._helpers.run.name} is at work")
                self._try_next()
            return
        self._waits_since = now if self._waits_since is None else self._waits_since
        linger = LINGER_WHILE_SENDING if is_sending else LINGER
        if life.phase in PUT_ASIDE or now - self._waits_since >= linger:
            self.release()
            self._tried_at = -TRY_AGAIN_AFTER

    def release(self) -> None:
        if self._pipe is not None:
            os.close(self._pipe)
        self._pipe = self._holder = None

    def _try_next(self) -> None:
        while self._untried:
            argv = self._untried.pop(0)
            try:
                return self._hold_with(argv)
            except OSError as error:
                self._complaints.append(f"{argv[0]} could not start: {error.strerror}")
        missing = f"{' or '.join(PLATFORM.inhibitors)} is not installed"
        self.fault = "; ".join(dict.fromkeys(self._complaints)) or missing

    def _hold_with(self, argv: list[str]) -> None:
        def exited(code: int) -> None:
            said = _last_words(errors)
            if self._holder == pid:  # or else it was released
                self.release()
                self._complaints.append(f"{argv[0]} {describe_exit(code)}" + (said and f": {said}"))
                self._try_next()

        ends: list[int] = []
        try:
            ends += os.pipe()
            ends += os.pipe()
            source, sink, errors, its_errors = ends
            pid = self._helpers.spawn([*argv, "cat"], exited, (source, None, its_errors))
            ends = [source, its_errors]
        finally:
            for end in ends:
                os.close(end)
        self._pipe, self._holder, self.fault = sink, pid, ""


def _last_words(pipe: int) -> str:
    said = b""
    with suppress(OSError):
        os.set_blocking(pipe, False)
        said = os.read(pipe, COMPLAINT_READ)
    os.close(pipe)
    return excerpt(said.decode(errors="replace"), 200)
