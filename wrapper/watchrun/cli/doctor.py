"""`doctor`: try each sensor on a process made for the purpose, and say which work."""

import contextlib
import os
import pty
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from argparse import Namespace
from collections.abc import Iterator

from msgspec import Struct

from watchrun.cli.reading import print_json
from watchrun.core.errors import UserError
from watchrun.core.samples import On
from watchrun.core.text import printable
from watchrun.runs.home import Home
from watchrun.sensors.files.git import Head
from watchrun.system import desktop, family
from watchrun.system.inspection.choose import inspector
from watchrun.system.inspection.look import Look
from watchrun.terminal.emulator import Emulator
from watchrun.views.style import GREEN, RED, YELLOW, Style, wrap

PATIENCE = 3.0
OK, LIMITED, BROKEN = "ok", "limited", "broken"
_SPECIMEN = """
import socket, sys
connection = socket.create_connection(("127.0.0.1", int(sys.argv[1])))
connection.sendall(b"request")
file = open(sys.argv[2], "w", buffering=1)
file.write("written\\n")
print("ready", flush=True)
sys.stdin.readline()
"""


class Finding(Struct, frozen=True):
    name: str
    state: str
    detail: str


def _finding(
    name: str, works: object, detail: str, otherwise: str, state: str = LIMITED
) -> Finding:
    return Finding(name, OK, detail) if works else Finding(name, state, otherwise)


def _examine() -> Look:
    """A look at a process that has sent a request, written a file, and now reads its terminal."""
    master, slave = pty.openpty()
    with contextlib.ExitStack() as stack:
        for fd in (master, slave):
            stack.callback(os.close, fd)
        server = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        file = stack.enter_context(tempfile.NamedTemporaryFile())
        eye = inspector(os.getpid(), file.name, os.ttyname(slave))
        argv = [sys.executable, "-I", "-c", _SPECIMEN, str(server.getsockname()[1]), file.name]
        child = stack.enter_context(subprocess.Popen(argv, stdin=slave, stdout=subprocess.PIPE))
        stack.callback(child.kill)
        if not (child.stdout and child.stdout.readline()):
            raise OSError("the test process did not start")
        deadline = time.monotonic() + PATIENCE
        while True:
            look = eye.look(child.pid, frozenset())
            # A system that cannot read waits lists none, so there is nothing to wait for.
            if all(w.on is On.TERMINAL for w in look.tree.waits) or time.monotonic() > deadline:
                return look
            time.sleep(0.05)


def _sensors() -> Iterator[Finding]:
    try:
        look = _examine()
    except OSError as error:
        yield Finding("pid", BROKEN, f"a test process on a PTY and loopback failed: {error}")
        return
    counted = look.network and any(each.sent for each in look.network.connections)
    yield _finding("pid", look.tree.count, "the tree is listed", "no process was found", BROKEN)
    yield _finding(
        "cpu", look.tree.cpu > 0, "CPU time is counted", "CPU time reads as zero", BROKEN
    )
    yield _finding(
        "waits", any(wait.on is On.TERMINAL for wait in look.tree.waits),
        "a prompt, a lock, a sleep and a full pipe are told apart",
        "this system does not say what a thread waits on, so stalls get less confidence",
    )  # fmt: skip
    yield _finding(
        "network", counted, "bytes on each connection are counted",
        (look.network_error or "this system has no byte counts for a connection")
        + ", so a thinking model reads as unknown",
    )  # fmt: skip
    yield _finding(
        "file_change", look.written and look.writing,
        "changes are traced to the run that made them",
        "this system has no I/O counters, so an editor's changes can make a verdict unknown",
    )  # fmt: skip
    yield _finding(
        "escapees", family.CAN_LIST_CHILDREN, "daemonised grandchildren stay in view",
        "a daemonised grandchild is found by its environment, and lost if it clears that",
    )  # fmt: skip


def _rest() -> Iterator[Finding]:
    emulator = Emulator()
    emulator.feed("x\r\x1b[Kน้ำ ok".encode())
    drawn = emulator.display()[0] == "น้ำ ok"
    yield _finding(
        "screen", drawn, "output is emulated", "the emulator drew a test wrongly", BROKEN
    )
    inside = Head(os.path.abspath(os.curdir)).read() is not None
    yield Finding("git_head", OK, "this folder's HEAD is read" if inside else "no repository here")
    home = Home()
    try:
        with home.locked(), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM):
            yield Finding("state", OK, str(home.path))
            yield Finding("heartbeat", OK, "workers can use $WATCHRUN_SOCKET")
    except (UserError, OSError) as error:
        yield Finding("state", BROKEN, str(error))
    spy = shutil.which("py-spy") or shutil.which("py-spy", path=os.path.dirname(sys.executable))
    yield _finding(
        "stacks", spy, "py-spy is installed; it may need root, or ptrace_scope 0",
        "py-spy is not installed, so no Python stacks are kept before a kill",
    )  # fmt: skip
    yield _finding(
        "notify", desktop.has_desktop(), "desktop notifications",
        "no desktop here, so notifications go through the terminal (OSC 9)",
    )  # fmt: skip


def doctor(found: Namespace) -> int:
    findings, style = [*_sensors(), *_rest()], Style.of(sys.stdout)
    if found.json:
        print_json(findings, indent=2)
    for each in findings * (not found.json):
        state = style.paint(f"{each.state:<8}", {OK: GREEN, LIMITED: YELLOW}.get(each.state, RED))
        print(f"{each.name:<12} {state} {wrap(printable(each.detail), style, 22)}")
    return int(any(each.state == BROKEN for each in findings))
