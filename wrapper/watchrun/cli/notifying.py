"""Checking the URLs of notifications before a night depends on them."""

import subprocess
from collections.abc import Sequence

from watchrun.core.errors import UserError
from watchrun.system.startup import own_module


def check_urls(urls: Sequence[str]) -> None:
    """In a process of its own, so that no process of the run carries Apprise all night."""
    argv, lines = own_module("watchrun.notify.destinations"), "\n".join(urls).encode()
    checked = subprocess.run(argv, input=lines, capture_output=True, check=False)
    if faults := checked.stdout.decode("utf-8", "replace").splitlines():
        raise UserError(faults[0])
