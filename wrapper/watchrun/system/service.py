"""The service manager or container above watchrun, where there is one."""

import os
import socket

from watchrun.system.debug import suppress


def is_main_process() -> bool:
    """Of a container or a unit: when it exits, everything that it started is killed."""
    return 1 in (os.getpid(), os.getppid()) or os.environ.get("SYSTEMD_EXEC_PID") == str(
        os.getpid()
    )


class Watchdog:
    """Takes the watchdog's variables out of `environment`: watchrun feeds it, not the worker."""

    def __init__(self, environment: dict[str, str]) -> None:
        self._address = environment.get("NOTIFY_SOCKET", "")
        period = environment.get("WATCHDOG_USEC", "")
        ours = environment.get("WATCHDOG_PID", str(os.getpid())) == str(os.getpid())
        self.period = int(period) / 1e6 if self._address and ours and period.isdecimal() else 0.0
        if self.period:
            environment.pop("WATCHDOG_USEC")
            environment.pop("WATCHDOG_PID", None)

    def say(self, message: bytes) -> None:
        if not self._address:
            return
        address = "\0" + self._address[1:] if self._address[0] == "@" else self._address
        with suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as out:
            out.setblocking(False)
            out.sendto(message, address)
