"""Trying the URLs of notifications before a night depends on them."""

import subprocess
import sys
import time
from argparse import Namespace
from collections.abc import Sequence

from watchrun.cli import config
from watchrun.core.errors import UserError
from watchrun.keeper.helpers import own_module
from watchrun.runs.home import Home


def check_urls(urls: Sequence[str]) -> None:
    """In a process of its own, so that no process of the run carries Apprise all night."""
    argv, lines = own_module("watchrun.notify.destinations"), "\n".join(urls).encode()
    checked = subprocess.run(argv, input=lines, capture_output=True, check=False)
    if faults := checked.stdout.decode("utf-8", "replace").splitlines():
        raise UserError(faults[0])


def doctor(found: Namespace) -> int:
    """With a URL it sends a test there, and without one it tries the sensors."""
    from watchrun.cli import doctor
    from watchrun.cli.checkup.findings import BROKEN, OK, Finding
    from watchrun.cli.reading import print_json
    from watchrun.core.events import Event, EventKind
    from watchrun.core.report import iso
    from watchrun.notify.destinations import destinations, words_for
    from watchrun.notify.failures import Undelivered
    from watchrun.notify.protocol import Addresses, Notification
    from watchrun.views.style import GREEN, RED, Style

    home, style = Home(), Style.of(sys.stdout)
    given = {key: value for key in ("notify-url", "webhook") if (value := getattr(found, key))}
    if found.configured or found.profile:
        given = config.settings(home, given, None, found.profile)
    elif not given:
        return doctor.doctor(found)
    addresses = Addresses(
        given.get("webhook", ""), tuple(given.get("notify-url", ())), given.get("public-url", "")
    )
    event = Event(iso(time.time()), EventKind.TEST, "Notifications will arrive here.", "watchrun")
    findings = []
    for destination in destinations(addresses):
        try:
            destination.send(event, words_for(Notification(event), addresses, home.path))
            findings.append(Finding(destination.label, OK, "a test was sent"))
        except Undelivered as failure:
            findings.append(Finding(destination.label, BROKEN, str(failure)))
    if not findings:
        raise UserError("no config file here sets notify-url or webhook")
    if found.json:
        print_json(findings, indent=2)
    else:
        for each in findings:
            state = style.paint(each.state, GREEN if each.state == OK else RED)
            print(f"{each.name}: {state}: {each.detail}")
    return int(any(each.state != OK for each in findings))
