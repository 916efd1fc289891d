"""A scratch home and project in which one agent runs under watchrun."""

import json
import os
import subprocess
import time
from pathlib import Path
from typing import Any

from ..verdicts.tools import find_watchrun, search_path
from .products import Product

NAME = "night"


class Desk:
    def __init__(self, root: Path, product: Product, url: str) -> None:
        self.root, self.home, self.project = root, root / "home", root / "project"
        self.home.mkdir()
        self.project.mkdir()
        self.environment = {
            "HOME": str(self.home),
            "PATH": search_path(),
            "LANG": "C.UTF-8",
            "TERM": "xterm-256color",
            "WATCHRUN_HOME": str(root / "state"),
            **{name: value for name, value in os.environ.items() if name == "TZ"},
            **product.settle(self.home, self.project, url),
        }
        (self.project / "billing.py").write_text("def total(items):\n    return sum(items)\n")
        (self.home / ".gitconfig").write_text("[user]\nname = mock\nemail = mock@localhost\n")
        self.call("sh", "-c", "git init -q && git add . && git commit -qm 'Add billing'")

    def call(self, *command: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            command, cwd=self.project, env=self.environment, stdin=subprocess.DEVNULL,
            capture_output=True, text=True, errors="replace",
        )  # fmt: skip

    def watchrun(self, *words: str) -> str:
        done = self.call(find_watchrun() or "watchrun", *words)
        return done.stdout or done.stderr

    def type_at_prompt(self, text: str) -> None:
        """For an agent that takes no task on its command line, as a person would."""
        deadline = time.monotonic() + 120
        while "\n>" not in self.watchrun("logs", NAME, "--text") and time.monotonic() < deadline:
            time.sleep(1)
        self.watchrun("send", NAME, text, "--enter")

    def status(self) -> dict[str, Any]:
        status: dict[str, Any] = json.loads(self.watchrun("status", NAME, "--json"))
        return status

    def events(self) -> list[dict[str, Any]]:
        return [json.loads(line) for line in self.watchrun("events", NAME, "--json").splitlines()]
