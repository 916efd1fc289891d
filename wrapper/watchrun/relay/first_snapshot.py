"""The snapshot of the launch. Nothing else has started, so a signal simply calls the launch off."""

import os
import signal
import subprocess
from types import FrameType

from watchrun.runs import retention
from watchrun.runs.directory import Run
from watchrun.runs.home import Home
from watchrun.system import inheritance
from watchrun.system.debug import suppress
from watchrun.system.startup import own_module

_ENDING = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT)


def take_first_snapshot(home: Home, run: Run) -> None:
    """A helper takes it, and says on stderr if it cannot. Its memory is not the run's to keep."""
    argv = [*own_module("watchrun.worktree"), "start", str(run.path)]
    helper, heard = subprocess.Popen(argv, stdin=subprocess.DEVNULL, start_new_session=True), []

    def call_off(number: int, _: FrameType | None) -> None:
        heard.append(number)
        with suppress(OSError):
            os.killpg(helper.pid, signal.SIGKILL)

    heeded = [number for number in _ENDING if signal.getsignal(number) != signal.SIG_IGN]
    before = {number: signal.signal(number, call_off) for number in heeded}
    helper.wait()
    for number, handler in before.items():
        signal.signal(number, handler)
    if heard:
        retention.remove(home, run)
        inheritance.exit_as(-heard[0])
