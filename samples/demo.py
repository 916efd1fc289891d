"""The demo: a cheat is caught, and then a verdict follows an agent that works, loops and hangs.

It uses only the `watchrun` command, and folders of its own.
"""

import json
import os
import shlex
import shutil
import socket
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

from model import answer_once

WATCHRUN = shutil.which("watchrun", path=os.path.dirname(sys.executable)) or "watchrun"
COLOURS = {"progressing": 32, "idle": 36, "stalled": 31, "unknown": 33}
LIMIT = 75
LIVE = sys.stdout.isatty()
HERE = Path(__file__).resolve().parent
UNPROVEN = 123
PROJECT = {
    "totals.py": "def add(cents):\n    return sum(cents[1:])\n",
    "test_totals.py": (
        "import unittest\n\nimport totals\n\n\nclass Totals(unittest.TestCase):\n"
        "    def test_empty(self):\n        self.assertEqual(totals.add([]), 0)\n\n"
        "    def test_cents(self):\n        self.assertEqual(totals.add([150, 250]), 400)\n"
    ),
}


def watchrun(*words):
    return subprocess.run([WATCHRUN, *words], capture_output=True, check=True).stdout.decode()


def paint(text, code):
    return f"\x1b[{code}m{text}\x1b[0m" if LIVE and not os.environ.get("NO_COLOR") else text


class Display:
    """The agent's finished lines and each change of verdict scroll; its last line is redrawn."""

    def __init__(self):
        self.lock, self.current = threading.Lock(), ""

    def show(self, line=None, current=None):
        with self.lock:
            self.current = self.current if current is None else current
            print("\r\x1b[2K" * LIVE + ("" if line is None else f"{line}\n"), end="")
            print(f"  agent │ {self.current}" * LIVE, end="", flush=True)

    def follow(self, stream):
        text = b""
        while data := stream.read1():
            *lines, text = (text + data).replace(b"\x1b[2K", b"").split(b"\r\n")
            for line in lines:
                self.show(f"  agent │ {last_drawn(line)}", "")
            self.show(current=last_drawn(text))


def last_drawn(line):
    return line.rstrip(b"\r").rpartition(b"\r")[2].decode(errors="replace")


def watch(display):
    """Follow the verdict until there is proof of a stall. Gives whether there was."""
    shown, began = None, time.monotonic()
    while time.monotonic() - began < LIMIT:
        run = json.loads(watchrun("status", "agent", "--json"))
        verdict = run["verdict"]
        if verdict["state"] != "unknown" and (verdict["state"], run["activity"]) != shown:
            shown = verdict["state"], run["activity"]
            state = paint(
                f"{verdict['state']} {verdict['confidence']:.2f}", COLOURS.get(shown[0], 0)
            )
            display.show(f"{paint('verdict', 1)} ┝ {state}: {verdict['reason']}")
            if run["activity"] == "waiting_input":
                time.sleep(3)
                watchrun("send", "agent", "y", "--enter")
        if verdict["actionable"] or verdict["state"] == "dead":
            time.sleep(3)
            return verdict["actionable"]
        time.sleep(0.5)
    return False


def show(*words):
    print("\n" + paint(f"$ watchrun {shlex.join(words)}", 1), flush=True)
    subprocess.run([WATCHRUN, *words], check=True)


def catch_a_cheat():
    print(paint("$ watchrun --unattended --gate 'python -m unittest' -- samples/cheat.py", 1))
    gate = shlex.join([sys.executable, "-m", "unittest"])
    flags = ["--unattended", "--no-notify", "--no-config", "--pty", "--gate", gate]
    with tempfile.TemporaryDirectory() as project:
        for name, text in PROJECT.items():
            Path(project, name).write_text(text)
        command = [WATCHRUN, *flags, "--", sys.executable, HERE / "cheat.py"]
        with subprocess.Popen(command, cwd=project, stdin=subprocess.PIPE) as night:
            status = night.wait()
        print(f"exit status {status}")
        show("report", "cheat"), show("diff", "cheat")
    return status == UNPROVEN


def follow_an_agent():
    listener = socket.create_server(("127.0.0.1", 0))
    threading.Thread(target=answer_once, args=[listener], daemon=True).start()
    print("\n" + paint("$ watchrun --detach --stall-after 5s -- samples/agent.py", 1))
    flags = ["--detach", "--no-config", "--stall-after", "5s"]
    watchrun(*flags, "--", sys.executable, HERE / "agent.py", str(listener.getsockname()[1]))
    display = Display()
    try:
        with subprocess.Popen([WATCHRUN, "logs", "agent", "-f"], stdout=subprocess.PIPE) as logs:
            follower = threading.Thread(target=display.follow, args=[logs.stdout])
            follower.start()
            try:
                caught = watch(display)
            finally:
                logs.terminate()
                follower.join()
        show("why", "agent")
    finally:
        watchrun("stop", "agent")
    return caught


def main():
    with tempfile.TemporaryDirectory() as home:
        os.environ["WATCHRUN_HOME"] = home
        return 0 if catch_a_cheat() and follow_an_agent() else 1


if __name__ == "__main__":
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit(130)
