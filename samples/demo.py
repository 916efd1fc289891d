"""The demo: samples/agent.py under watchrun, with its screen and its verdict side by side.

It uses only the `watchrun` command, and a state folder of its own.
"""

import json
import os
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


def main():
    listener = socket.create_server(("127.0.0.1", 0))
    threading.Thread(target=answer_once, args=[listener], daemon=True).start()
    agent, port = str(Path(__file__).resolve().with_name("agent.py")), listener.getsockname()[1]
    print(paint("$ watchrun --detach --stall-after 5s -- samples/agent.py", 1))
    with tempfile.TemporaryDirectory() as home:
        os.environ["WATCHRUN_HOME"] = home
        flags = ["--detach", "--no-config", "--stall-after", "5s"]
        watchrun(*flags, "--", sys.executable, agent, str(port))
        display = Display()
        try:
            with subprocess.Popen(
                [WATCHRUN, "logs", "agent", "-f"], stdout=subprocess.PIPE
            ) as logs:
                follower = threading.Thread(target=display.follow, args=[logs.stdout])
                follower.start()
                try:
                    caught = watch(display)
                finally:
                    logs.terminate()
                    follower.join()
            print("\n" + paint("$ watchrun why agent", 1), flush=True)
            subprocess.run([WATCHRUN, "why", "agent"], check=True)
        finally:
            watchrun("stop", "agent")
    return 0 if caught else 1


if __name__ == "__main__":
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit(130)
