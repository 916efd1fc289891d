"""`doctor`: try each sensor on a real run, and say which work; or try the notifications."""

import os
import shutil
import socket
import sys
from argparse import Namespace
from collections.abc import Iterator
from itertools import chain

from watchrun.cli import config
from watchrun.cli.checkup import full, notifications, sensors
from watchrun.cli.checkup.findings import BROKEN, LIMITED, OK, Finding, finding
from watchrun.cli.checkup.stage import stage
from watchrun.cli.options import Settings
from watchrun.cli.printing import print_json
from watchrun.core.errors import UserError
from watchrun.core.words.text import printable
from watchrun.runs.home import Home
from watchrun.sensors.files.git import Head
from watchrun.system import desktop, family
from watchrun.terminal.emulator import Emulator
from watchrun.views.printed.style import GREEN, RED, YELLOW, Style, wrap

_COLOURS = {OK: GREEN, LIMITED: YELLOW, BROKEN: RED}


def _on_real_runs(thorough: bool) -> Iterator[Finding]:
    for part in (sensors.examine, *(full.verdicts, full.controls) * thorough):
        try:
            with stage() as scratch:
                yield from part(scratch)
        except OSError as error:
            yield Finding("pid", BROKEN, f"a test run on a PTY and loopback failed: {error}")
            return


def _rest() -> Iterator[Finding]:
    yield finding(
        "escapees", family.CAN_LIST_CHILDREN, "daemonised grandchildren stay in view",
        "a daemonised grandchild is found by its environment, and lost if that is hidden",
    )  # fmt: skip
    emulator = Emulator()
    emulator.feed("x\r\x1b[Kน้ำ ok".encode())
    drawn = emulator.display()[0] == "น้ำ ok"
    yield finding("screen", drawn, "output is emulated", "the emulator drew a test wrongly", BROKEN)
    inside = Head(os.path.abspath(os.curdir)).read() is not None
    yield Finding("git_head", OK, "this folder's HEAD is read" if inside else "no repository here")
    home = Home()
    try:
        with home.locked(), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM):
            yield Finding("state", OK, _without_home(str(home.path)))
            yield Finding("heartbeat", OK, "workers can use $WATCHRUN_SOCKET")
    except (UserError, OSError) as error:
        yield Finding("state", BROKEN, _without_home(str(error)))
    spy = shutil.which("py-spy") or shutil.which("py-spy", path=os.path.dirname(sys.executable))
    yield finding(
        "stacks", spy, "py-spy is installed; it may need root, or ptrace_scope 0",
        "py-spy is not installed, so no Python stacks are kept before a kill",
    )  # fmt: skip
    yield finding(
        "notify", desktop.has_desktop(), "desktop notifications",
        "no desktop here, so notifications go through the terminal (OSC 9)",
    )  # fmt: skip


def _without_home(text: str) -> str:
    """The report may be sent to others, and a home folder holds its owner's name."""
    return text.replace(os.path.expanduser("~/"), "~/") if os.path.expanduser("~") != "/" else text


def doctor(found: Namespace) -> int:
    """With a URL it sends a test there, and without one it tries the sensors."""
    given = {key: value for key in ("notify-url", "webhook") if (value := getattr(found, key))}
    if found.configured or found.profile:
        return _try_notifications(config.settings(Home(), given, None, found.profile), found.json)
    return _try_notifications(given, found.json) if given else _try_sensors(found)


def _try_notifications(given: Settings, as_json: bool) -> int:
    findings, style = notifications.send_tests(Home(), given), Style.of(sys.stdout)
    if not findings:
        raise UserError("no config file here sets notify-url or webhook")
    if as_json:
        print_json(findings, indent=2)
    else:
        for each in findings:
            print(f"{each.name}: {style.paint(each.state, _COLOURS[each.state])}: {each.detail}")
    return int(any(each.state == BROKEN for each in findings))


def _try_sensors(found: Namespace) -> int:
    """Each line is printed as it is found, so that a hang still leaves a report."""
    findings, style = [], Style.of(sys.stdout)
    if found.full and not found.json:
        print("Running test workers, which takes about a minute.", file=sys.stderr)
    for each in chain([full.system()] * found.full, _rest(), _on_real_runs(found.full)):
        findings.append(each)
        if not found.json:
            state = style.paint(f"{each.state:<8}", _COLOURS[each.state])
            print(f"{each.name:<12} {state} {wrap(printable(each.detail), style, 22)}", flush=True)
    if found.json:
        print_json(findings, indent=2)
    return int(any(each.state == BROKEN for each in findings))
