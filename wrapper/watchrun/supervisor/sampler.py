"""One round of every sensor that needs the live machine. One that fails says so."""

import contextlib
import os
import time
from collections.abc import Iterator

from watchrun.core.messages import NO_KEEPER, RELAY_BEAT, Pulse, RunUpdate, Setup
from watchrun.core.model import Phase, Source
from watchrun.core.stored.samples import Change, On, Sample, Tty
from watchrun.core.words.text import excerpt
from watchrun.runs.directory import Run
from watchrun.runs.nesting import Inner, inner_runs
from watchrun.sensors.files.sensor import FileSensor
from watchrun.supervisor.ancestor import KeeperAsAncestor
from watchrun.system import clock, terminal
from watchrun.system.debug import suppress
from watchrun.system.inspection.choose import inspector
from watchrun.system.inspection.look import Look

WORKING = (Phase.RUNNING, Phase.CAPTURING, Phase.CONFIRMING)


class Sampler:
    """`look`, then read the output, then `finish`: output must not be counted before its bytes."""

    def __init__(self, run: Run, setup: Setup) -> None:
        self._run, self._setup = run, setup
        self._inspector = inspector(
            setup.keeper, setup.marker, setup.terminal, KeeperAsAncestor(run)
        )
        self._files: FileSensor | None = None
        self._attempt = 0
        self._inner = Inner()
        self._look: Look | None = None
        self._failed: dict[Source, str] = {}

    @contextlib.contextmanager
    def _sensing(self, *sources: Source) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # whatever a sensor meets, the others must go on
            self._failed |= dict.fromkeys(sources, excerpt(f"{type(error).__name__}: {error}"))

    def look(self, update: RunUpdate, progressing: bool) -> None:
        self._failed, self._look = {}, None
        with self._sensing(Source.FILE_CHANGE, Source.GIT_HEAD):
            if self._files is None or update.attempt != self._attempt:
                self._files, self._attempt = self._file_sensor(update), update.attempt
            self._files.scan(progressing)
        with self._sensing(Source.PID, Source.CPU, Source.NETWORK):
            self._inner = inner_runs(self._run)
            helpers = self._inner.machinery.union(update.helpers)
            self._look = self._inspector.look(update.worker, helpers)

    def _file_sensor(self, update: RunUpdate) -> FileSensor:
        """One that takes over a worker looks only at what changes from now on."""
        takes_over = self._setup.replacing or self._setup.keeper == NO_KEEPER
        cwd, late = "", takes_over and not self._attempt
        with suppress(OSError):
            cwd = os.getcwd()
        age = 0.0 if late else clock.now() - update.launched_at
        home = os.path.realpath(self._run.path.parent.parent)
        return FileSensor(cwd, home, time.time_ns() - int(age * 1e9), late)

    def finish(self, update: RunUpdate, output: int | None, blind: str, woke: bool) -> Sample:
        look, files, failed = self._look, self._files, self._failed
        pulse = update.pulse or Pulse(clock.now())
        if unseen := self._setup.unseen or pulse.unseen:
            output, blind = None, unseen
        changes: tuple[Change, ...] = ()
        if look and files:
            with self._sensing(Source.FILE_CHANGE, Source.GIT_HEAD):
                changes = files.changes(look, output, clock.now(), pulse.files)
            if look.network_error:
                failed[Source.NETWORK] = look.network_error
        if blind:
            failed |= dict.fromkeys((Source.SCREEN, Source.OUTPUT), blind)
        blocked = pulse.blocked or self._blocked(look)
        held = f"nobody reads its {blocked}" if blocked else self._inner.held
        return Sample(
            tree=look.tree if look else None,
            tty=self._tty(),
            network=look.network if look else None,
            changes=changes,
            repository=files.repository if files else None,
            declared=update.declared,
            held=held if update.phase in WORKING else str(update.phase),
            blocked=blocked,
            closed=pulse.closed,
            relay_silent=clock.now() - pulse.at > 3 * RELAY_BEAT,
            woke=woke,
            failed=failed,
            unread=dict(look.unread) if look else {},
            opened=look.opened if look else None,
            gpu=look.gpu if look else None,
            wrote_nothing=bool(look and files and files.wrote_nothing),
        )

    def _blocked(self, look: Look | None) -> str:
        """A relay that is stopped, or a terminal stopped by Ctrl-S, cannot report it."""
        if self._inspector.is_stopped(self._setup.relay):
            return "output"
        stuck = look and not look.ran and any(wait.on is On.OUTPUT for wait in look.tree.waits)
        return "output" if stuck else ""

    def _tty(self) -> Tty | None:
        try:
            with terminal.opened(self._setup.terminal) as fd:
                modes = terminal.modes(fd)
        except OSError:
            return None
        return Tty(terminal.canonical(modes), terminal.echoes(modes)) if modes else None
