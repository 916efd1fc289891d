"""Sending what a reboot left queued, to the URLs that the runs' config files still have.

A command that looks at runs starts this as a program of its own, and does not wait for it.
"""

import os
import socket
import time

from watchrun.core.errors import UserError
from watchrun.notify.unsent import FOLDER, abandoned
from watchrun.runs.directory import Run
from watchrun.runs.home import Home
from watchrun.system.debug import suppress
from watchrun.system.startup import own_module

LOOK_EVERY = 60.0  # `status` may be in a shell's prompt, and the URL in no config


def resend_if_due() -> None:
    home = Home()
    stamp = home.path / FOLDER / "looked"
    with suppress(OSError):
        is_recent = stamp.exists() and abs(time.time() - stamp.stat().st_mtime) < LOOK_EVERY
        if not is_recent and any(abandoned(home.path)):
            stamp.touch(0o600)
            _start(__name__, None)


def _start(module: str, stdin: socket.socket | None, *words: str) -> None:
    import subprocess

    nothing = subprocess.DEVNULL
    subprocess.Popen(
        [*own_module(module), *words], stdin=stdin.fileno() if stdin else nothing, stdout=nothing,
        stderr=nothing, start_new_session=True,
    ).returncode = 0  # fmt: skip


def _resend(home: Home, run: Run) -> None:
    """A config that is not trusted raises, as it would at a launch."""
    from watchrun.cli import config
    from watchrun.core.stored.account import SavedLaunch
    from watchrun.notify.protocol import Addresses
    from watchrun.runs.channel import Channel

    saved = run.load(SavedLaunch)
    os.chdir(saved.cwd if saved and os.path.isdir(saved.cwd) else "/")
    source = (os.fsdecode(saved.config), saved.profile, saved.no_config) if saved else ("", "")
    settings = config.settings(home, {}, *source)
    webhook, urls = settings.get("webhook", ""), tuple(settings.get("notify-url", ()))
    if webhook or urls:
        ours, theirs = socket.socketpair()
        with ours, theirs:
            _start("watchrun.notify.sender", theirs, str(run.path))
            Channel(ours, None).send(Addresses(webhook, urls, settings.get("public-url", "")))


def main() -> None:
    from watchrun.notify.spool import remove_expired, stored_in

    home = Home(Home().path.absolute())
    remove_expired(home.path)
    left = (each for path, _ in abandoned(home.path) for each in stored_in(path))
    for number in sorted({each.notification.event.id for each in left}):
        with suppress(OSError, UserError):
            if not (run := home.by_id(number)).is_held():
                _resend(home, run)


if __name__ == "__main__":
    main()
