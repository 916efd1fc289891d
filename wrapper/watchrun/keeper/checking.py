"""What the keeper finds out around a gate: how the files stand, and what still goes on."""

import functools
import os
from collections.abc import Callable
from typing import TYPE_CHECKING

import msgspec

from watchrun.core.exits import describe_exit
from watchrun.core.lifecycle.effects import Look
from watchrun.core.lifecycle.inputs import Looked, Surveyed
from watchrun.core.model import Reader
from watchrun.keeper.helpers import Helpers
from watchrun.system.clock import now
from watchrun.system.debug import suppress
from watchrun.system.startup import own_module

if TYPE_CHECKING:
    from watchrun.keeper.jobs import Surveyor
    from watchrun.keeper.tree import ProcessTree

LOOK_WITHIN = 600.0
SURVEY_EVERY = 1.0


class Checking:
    """`on_looked` is called once for each look, unless a later one takes its place."""

    def __init__(self, helpers: Helpers, gate: str, on_looked: Callable[[Looked], None]) -> None:
        self._helpers, self._gate, self._on_looked = helpers, gate, on_looked
        self._looking: tuple[int, int] | None = None  # its pid, and the pipe from it
        self.survey_at = 0.0

    def look(self, look: Look) -> None:
        def exited(code: int) -> None:
            answer = Looked(look.at, unknown=f"the comparison {describe_exit(code)}")
            with suppress(OSError, msgspec.DecodeError):
                answer = msgspec.json.decode(os.read(source, 1 << 16), type=Looked)
            self.stop_looking()
            self._on_looked(answer)

        self.stop_looking()
        source, sink = os.pipe()
        os.set_blocking(source, False)
        argv = [*own_module("watchrun.worktree.look"), str(self._helpers.run.path), self._gate]
        try:
            pid = self._helpers.spawn_fed(
                argv, exited, msgspec.json.encode(look), LOOK_WITHIN, sink
            )
            self._looking = pid, source
        except OSError as error:
            os.close(source)
            self._on_looked(Looked(look.at, unknown=f"the comparison failed: {error.strerror}"))
        os.close(sink)

    def stop_looking(self) -> None:
        looking, self._looking = self._looking, None
        if looking:
            self._helpers.kill_and_wait(looking[0])
            os.close(looking[1])

    @functools.cached_property
    def _surveyor(self) -> "Surveyor":
        from watchrun.keeper.jobs import Surveyor  # psutil is slow to import

        return Surveyor()

    def survey(self, tree: "ProcessTree", worker: int | None, reader: Reader | None) -> Surveyed:
        """With none `aside`, who waits for keys is not known, and any child may be a job."""
        takers = reader.programs - reader.aside if reader and reader.aside else frozenset()
        found = self._surveyor.survey(tree.living(), [worker or 0, *(pid for pid, _ in takers)])
        self.survey_at = now() + SURVEY_EVERY
        return found
