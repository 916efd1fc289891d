"""Sending a test notification to each address."""

import time

from watchrun.cli.checkup.findings import BROKEN, OK, Finding
from watchrun.cli.options import Settings
from watchrun.core.events import Event, EventKind
from watchrun.core.words.units import iso
from watchrun.notify.destinations import destinations, words_for
from watchrun.notify.failures import Undelivered
from watchrun.notify.protocol import Addresses, Notification
from watchrun.runs.home import Home


def send_tests(home: Home, given: Settings) -> list[Finding]:
    addresses = Addresses(
        given.get("webhook", ""), tuple(given.get("notify-url", ())), given.get("public-url", "")
    )
    event = Event(iso(time.time()), EventKind.TEST, "Notifications will arrive here.", "watchrun")
    findings = []
    for destination in destinations(addresses):
        try:
            destination.send(event, words_for(Notification(event), addresses, home.path), set())
            findings.append(Finding(destination.label, OK, "a test was sent"))
        except Undelivered as failure:
            findings.append(Finding(destination.label, BROKEN, str(failure)))
    return findings
