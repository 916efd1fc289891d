"""`adopt` and `why --pid`: watching a process that was started without the prefix."""

import contextlib
import os
import sys
import tempfile
import traceback
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path
from typing import NoReturn

from msgspec.structs import replace

from watchrun.adoption import subject as subjects
from watchrun.adoption.subject import Subject
from watchrun.adoption.tmux import Pane
from watchrun.adoption.watcher import Watcher
from watchrun.cli import config, flags
from watchrun.cli.notifying import check_urls
from watchrun.cli.options import GROUPS, default_name, launch_from
from watchrun.core.errors import UserError
from watchrun.core.exits import OWN_FAILURE
from watchrun.core.policy import Launch, Policy
from watchrun.relay.start import detach
from watchrun.runs.directory import Run
from watchrun.runs.home import Home
from watchrun.system import desktop, inheritance
from watchrun.system.debug import suppress
from watchrun.system.title import set_title

_APPLY = ("stall-after", "rules", "log-size", *(option.key for option in GROUPS["alerts"]))


def adopt(found: Namespace) -> NoReturn:
    inherited = inheritance.open_descriptors() - {0, 1, 2}
    if (found.pid is None) == (found.tmux is None):
        raise flags.UsageError("adopt takes a PID or --tmux PANE (see watchrun adopt --help)")
    if found.heartbeat:
        raise flags.UsageError("--heartbeat: an adopted process was given no socket to send one to")
    home, pane = Home(), None if found.tmux is None else Pane(found.tmux)
    subject = subjects.of_terminal(pane.pid) if pane else subjects.of_pid(found.pid)
    if watched := watching(home, subject):
        raise UserError(f'pid {subject.job[0].pid} is already watched, as "{watched.name}"')
    launch = _launch(home, found, subject)
    run, lock = _create(home, launch, subject, f"tmux pane {pane.id}" if pane else "")
    on_started = detach(run.name)
    try:
        for fd in inherited:  # whoever waits for one of these to be closed must not hang
            os.close(fd)
        set_title(f"watchrun: watcher of run {run.id}", "watchrun")
        _enter(subject)
        watcher = Watcher(run, launch, subject, pane)
        on_started()
        watcher.watch(lock)
        os._exit(0)
    except BaseException:
        with suppress(OSError):
            run.replace("keeper.err", traceback.format_exc().encode(errors="replace"))
    os._exit(OWN_FAILURE)


@contextlib.contextmanager
def looked_at(pid: int, seconds: float) -> Iterator[Run]:
    """A run that holds the verdict on `pid` after so long a look. It is not kept.

    Progress may be half as old as the look, since no longer timeout could run out within it.
    """
    subject = subjects.of_pid(pid)
    if watched := watching(Home(), subject):
        yield watched
        return
    policy = Policy(stall_after=seconds / 2)
    launch = Launch(subject.command, default_name(subject.command), policy=policy)
    with tempfile.TemporaryDirectory(prefix="watchrun-") as folder:
        run, lock = _create(Home(Path(folder)), launch, subject)
        _enter(subject)
        watcher = Watcher(run, launch, subject, None)
        try:
            watcher.look_for(seconds)
            yield run
        finally:
            watcher.close(lock)


def watching(home: Home, subject: Subject) -> Run | None:
    """The live run that has this very process as its worker or its relay."""
    for run in filter(Run.is_held, reversed(home.runs())):
        pids = run.snapshot().pids
        if subject.job[0].pid in (pids.worker, pids.relay):
            return run
    return None


def _launch(home: Home, found: Namespace, subject: Subject) -> Launch:
    """What a config says about acting on a run does not apply, and nor does its `name`."""
    given = flags.settings_of(found)
    settings = config.settings(home, given, found.config, found.profile, found.no_config)
    if "notify-url" in given:
        check_urls(given["notify-url"])
    chosen = {key: settings[key] for key in (*_APPLY, *given) if key in settings}
    launch = launch_from(chosen, subject.command)
    if launch.alerting.notify and not desktop.has_desktop():
        print("watchrun: --notify has no desktop here; --notify-url can reach you", file=sys.stderr)
    return launch


def _create(home: Home, launch: Launch, subject: Subject, what: str = "") -> tuple[Run, int]:
    run, lock = home.create(launch, subject.cwd)
    run.store(replace(run.meta(), adopted=what or f"pid {subject.root.pid}"))
    return run, lock


def _enter(subject: Subject) -> None:
    """The file sensor looks at the folder that it stands in, and at nothing if that is gone."""
    try:
        os.chdir(subject.cwd)
    except OSError:
        os.chdir(nowhere := tempfile.mkdtemp())
        os.rmdir(nowhere)
