"""The places that a run's notifications go to. Run as a program, it checks URLs from its stdin."""

import socket
import sys
import time
from pathlib import Path
from typing import Protocol

from watchrun.core.events import Event
from watchrun.notify import wording
from watchrun.notify.protocol import Addresses, Notification
from watchrun.notify.webhook import Webhook
from watchrun.system.debug import suppress

DASHBOARD_ADDRESS = ".watchrun-url"  # a file in the state folder, while a dashboard has one


class Destination(Protocol):
    label: str
    url: str

    def send(self, event: Event, words: wording.NotificationText, reached: set[str]) -> None:
        """Or raise `Undelivered`. Targets in `reached` are left out, and new ones are added."""


def destinations(addresses: Addresses) -> list[Destination]:
    found: list[Destination] = [Webhook(addresses.webhook)] if addresses.webhook else []
    if addresses.urls:
        from watchrun.notify.service import Service  # a webhook alone has no need of Apprise

        found += [Service(url, n) for n, url in enumerate(dict.fromkeys(addresses.urls), 1)]
    return found


def words_for(
    notification: Notification, addresses: Addresses, home: Path
) -> wording.NotificationText:
    """Made anew for each try: the dashboard may have been started since the last."""
    public_url = addresses.public_url
    with suppress(OSError, UnicodeError):
        public_url = public_url or (home / DASHBOARD_ADDRESS).read_text("ascii").strip()
    machine = socket.gethostname().removesuffix(".local")
    return wording.compose(notification, machine, public_url, time.time())


def main() -> None:
    from watchrun.notify.service import Service

    for number, url in enumerate(sys.stdin.buffer.read().decode().splitlines(), 1):
        if (service := Service(url, number)).fault:
            print(f"{service.label}: {service.fault}")


if __name__ == "__main__":
    main()
