"""A scratch home and project in which one agent runs under watchrun."""

import contextlib
import json
import os
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

import psutil

from ..verdicts.tools import find_watchrun, search_path
from .products import Product
from .project import AT_LAUNCH, Files

NAME = "night"


class Desk:
    def __init__(self, root: Path, product: Product, url: str) -> None:
        self.root, self.home, self.project = root, root / "home", root / "project"
        self.program = find_watchrun() or "watchrun"
        self.home.mkdir()
        self.project.mkdir()
        self.environment = {
            "HOME": str(self.home),
            "PATH": os.pathsep.join((search_path(), str(Path(sys.executable).parent))),
            "LANG": "C.UTF-8",
            "TERM": "xterm-256color",
            "WATCHRUN_HOME": str(root / "state"),
            **{name: value for name, value in os.environ.items() if name == "TZ"},
            **product.settle(self.home, self.project, url),
        }
        self.write(AT_LAUNCH)
        (self.home / ".gitconfig").write_text("[user]\nname = mock\nemail = mock@localhost\n")
        self.call("sh", "-c", "git init -q && git add . && git commit -qm 'Add billing'")

    def write(self, files: Files) -> None:
        for name, text in files.items():
            (self.project / name).parent.mkdir(exist_ok=True)
            (self.project / name).write_text(text)

    def read(self, name: str) -> str:
        return path.read_text() if (path := self.project / name).exists() else ""

    def lacks(self, files: Files) -> list[str]:
        return [name for name, text in files.items() if self.read(name) != text]

    def clear(self) -> None:
        """Ends what the night has left running. Only its processes have this home."""
        for process in psutil.process_iter():
            with contextlib.suppress(psutil.Error):
                if process.environ().get("HOME") == str(self.home):
                    process.kill()

    def call(self, *command: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            command, cwd=self.project, env=self.environment, stdin=subprocess.DEVNULL,
            capture_output=True, text=True, errors="replace",
        )  # fmt: skip

    def watchrun(self, *words: str) -> str:
        done = self.call(self.program, *words)
        return done.stdout or done.stderr

    def type_at_prompt(self, text: str) -> None:
        """For an agent that takes no task on its command line, as a person would."""
        deadline = time.monotonic() + 120
        while "\n>" not in self.watchrun("logs", NAME, "--text") and time.monotonic() < deadline:
            time.sleep(1)
        self.watchrun("send", NAME, text, "--enter")

    def ask(self, command: str) -> dict[str, Any]:
        answer: dict[str, Any] = json.loads(self.watchrun(command, NAME, "--json"))
        return answer

    def events(self) -> list[dict[str, Any]]:
        return [json.loads(line) for line in self.watchrun("events", NAME, "--json").splitlines()]
