"""The other subcommands. Each imports what it alone needs."""

import os
import time
from argparse import Namespace
from pathlib import Path

from watchrun.cli import config
from watchrun.cli.flags import UsageError
from watchrun.core.errors import UserError
from watchrun.core.words.text import printable
from watchrun.core.words.units import format_size, plural
from watchrun.runs import retention
from watchrun.runs.home import Home
from watchrun.system import paths


def top(_: Namespace) -> int:
    from watchrun.views.top.app import main

    return main(Home())


def dashboard(found: Namespace) -> int:
    if found.port is not None and not 0 <= found.port <= 65535:
        raise UsageError(f"--port: {found.port} is not from 0 to 65535")
    from watchrun.views.dashboard.server import main

    # Never from a project's file: the server shows the runs of all projects.
    home, own = Home(), paths.user_config()
    read_config = not found.public_url and os.path.isfile(own)
    settings = config.settings(home, {}, str(own), None) if read_config else {}
    return main(
        home, found.port, not found.no_open, found.public_url or settings.get("public-url", "")
    )


def replay(found: Namespace) -> int:
    from watchrun.cli.replaying import replay

    return replay(found)


def prune(found: Namespace) -> int:
    """With no limit given, every finished run goes."""
    if found.keep is not None and found.keep < 0:
        raise UsageError("--keep: the number cannot be negative")
    home, unlimited = Home(), 1 << 62
    age = found.older_than if found.older_than is not None else unlimited
    count = found.keep if found.keep is not None else unlimited * (found.older_than is not None)
    surplus = retention.surplus(home, retention.Retention(age, count, unlimited), time.time())
    for run, size in surplus:
        if found.dry_run:
            print(f"{run.id}  {printable(run.name)}  {format_size(size)}")
        else:
            retention.remove(home, run)
            if run.path.exists():
                print(f"left {printable(str(run.path))}, which still holds other files")
    total = format_size(sum(size for _, size in surplus))
    print(
        f"{'would remove' if found.dry_run else 'removed'} {plural(len(surplus), 'run')}, {total}"
    )
    return 0


def trust(_: Namespace) -> int:
    path: Path | None = config.project_file()
    if path is None:
        raise UserError("there is no watchrun.toml, or [tool.watchrun], here to trust")
    config.trust(Home(), path)
    print(f"trusted {printable(str(path))}, until it changes")
    return 0


def completion(found: Namespace) -> int:
    from argcomplete.shell_integration import shellcode

    print(shellcode(["watchrun"], shell=found.shell))
    return 0
