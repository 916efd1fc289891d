"""Making the PTY with pexpect, and the keeper on it."""

import os
import sys
from collections.abc import Callable
from typing import Any, NoReturn

import pexpect

from watchrun.system.inheritance import open_descriptors


class KeeperOnPty(pexpect.spawn):  # type: ignore[type-arg]
    """The keeper runs in pexpect's forked child and never reaches the exec that would follow.

    That spares every launch a second interpreter, and lets the two processes share their pages.
    Keep a reference: when a `spawn` is collected it hangs up on its child.
    """

    def __init__(self, keep: set[int], main: Callable[[], NoReturn]) -> None:
        self._keep = keep

        def become_keeper() -> None:
            for fd in open_descriptors() - keep - {0, 1, 2}:
                os.close(fd)  # the pipe on which pexpect waits for the exec
            main()

        super().__init__(sys.executable, ["keeper"], preexec_fn=become_keeper)

    def _spawnpty(self, args: list[str], **options: Any) -> Any:
        return super()._spawnpty(args, pass_fds=self._keep, **options)  # type: ignore[misc]
