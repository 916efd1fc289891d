"""Small projects for real tools to work on."""

import os
import pwd
import subprocess
from collections.abc import Mapping
from pathlib import Path
from typing import NoReturn

from ..stage import Stage


def write(files: Mapping[str, str]) -> None:
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)


def git(*arguments: str) -> None:
    subprocess.run(["git", *arguments], check=True, stdout=subprocess.DEVNULL)


def new_repository() -> None:
    git("init", "--quiet", "--initial-branch=main")
    git("config", "user.name", "A")
    git("config", "user.email", "a@example.invalid")


def cargo(stage: Stage, *arguments: str) -> NoReturn:
    """Run cargo on a crate in the current folder."""
    write({"Cargo.toml": '[package]\nname = "ledger"\nversion = "0.1.0"\nedition = "2021"\n'})
    # rustup looks for its toolchains under HOME, and a worker's is empty.
    toolchains = Path(pwd.getpwuid(os.getuid()).pw_dir, ".rustup")
    stage.become("cargo", "--offline", *arguments, RUSTUP_HOME=str(toolchains))
