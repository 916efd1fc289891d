"""Waiting for a person, well within `human_confirm`."""

import select
import subprocess
import sys
import threading
import tty
from pathlib import Path

from ..corpus import Truth, worker
from ..props import every, notify, spin
from ..stage import Stage


@worker(Truth.IDLE)
def french_confirmation(stage: Stage) -> None:
    """A plain question."""
    print("3 ressources seront détruites.")
    stage.onset()
    input("Voulez-vous continuer ? [o/N] ")


@worker(Truth.IDLE)
def thai_password(stage: Stage) -> None:
    """A password prompt, with echo off."""
    import getpass

    stage.onset()
    getpass.getpass("กรุณาใส่รหัสผ่าน: ")


@worker(Truth.IDLE)
def raw_menu_with_countdown(stage: Stage) -> None:
    """An arrow-key menu in raw mode, which counts down to its default choice."""
    print("Выберите окружение\n❯ тестовое\n  предрелизное\n  боевое")
    tty.setraw(sys.stdin)
    stage.onset()
    for left in range(120, 0, -1):
        print(f"\r\x1b[K↑/↓, Enter · автовыбор через {left} с", end="", flush=True)
        if select.select([sys.stdin], [], [], 1)[0]:
            return


@worker(Truth.IDLE, tools=("git", "vim"), onset_text="Please enter the commit message")
def git_commit_in_vim(stage: Stage) -> None:
    """git waits for vim, and vim for a commit message."""
    subprocess.run(["git", "init", "--quiet"], check=True)
    identity = ("-c", "user.name=A", "-c", "user.email=a@example.invalid")
    stage.become("git", *identity, "commit", "--allow-empty", GIT_EDITOR="vim --clean")


@worker(Truth.IDLE, onset_text=">>>")
def python_repl(stage: Stage) -> None:
    """The interpreter at its prompt."""
    stage.become(sys.executable)


@worker(Truth.IDLE, modules=("prompt_toolkit",), onset_text="sql>")
def prompt_toolkit_with_clock(stage: Stage) -> None:
    """A prompt on an event loop, with a clock in its toolbar."""
    import time

    from prompt_toolkit import prompt

    prompt("sql> ", bottom_toolbar=lambda: time.strftime("connected · %X"), refresh_interval=0.5)


@worker(Truth.IDLE, tools=("npm",), onset_text="package name:")
def npm_init_question(stage: Stage) -> None:
    """npm asks for a name through node's readline."""
    stage.become("npm", "init", "--no-update-notifier", "--offline")


@worker(Truth.IDLE, tools=("git",))
def git_login_under_spinner(stage: Stage) -> None:
    """A child asks for a user name, and the parent's spinner draws over the question."""
    spin("Fetching dependencies")
    subprocess.run(["git", "clone", f"{stage.url}/git/private", "vendor"], capture_output=True)


def _wait_like_an_agent(stage: Stage) -> None:
    """Keys are read on a thread of their own, and the main thread waits for it."""
    answered = threading.Event()

    def poll() -> None:
        if select.select([sys.stdin], [], [], 0)[0]:
            answered.set()

    tty.setcbreak(sys.stdin)
    every(0.05, poll)
    stage.onset()
    answered.wait()


@worker(Truth.IDLE)
def blocked_by_osc_7501(stage: Stage) -> None:
    """It declares that it needs permission."""
    import base64

    message = base64.b64encode(b"Edit pyproject.toml").decode()
    print(f"\x1b]7501;state=blocked:kind=permission:msg={message}\x1b\\", end="")
    print("Edit pyproject.toml\n  [a] allow   [d] deny")
    _wait_like_an_agent(stage)


@worker(Truth.IDLE)
def title_and_notification(stage: Stage) -> None:
    """It calls for attention with its title, OSC 9 and the bell."""
    print("\x1b]2;Action Required\x07\x1b]9;Approval needed\x07\a", end="")
    print("تأكيد النشر\n  (1) نعم   (2) لا")
    _wait_like_an_agent(stage)


@worker(Truth.IDLE)
def declared_biometric(stage: Stage) -> None:
    """It declares a wait for a fingerprint, and polls for the result."""
    import time

    notify("PHASE=human_biometric")
    spin("Tocca il sensore di impronte")
    stage.onset()
    while not Path("approved").exists():
        time.sleep(0.5)
