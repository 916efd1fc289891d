"""Reading a tmux pane and typing into it. No pipe is opened on it, and no client is attached."""

import functools
import os
import re
import subprocess
from typing import NamedTuple

from watchrun.core.errors import UserError
from watchrun.core.words.text import excerpt

TIMEOUT = 5.0
_IDENTITY = "#{pane_id} #{pane_pid} #{socket_path}"
_STATE = (
    "#{pane_pid} #{pane_height} #{pane_width} #{cursor_y} #{cursor_x} #{cursor_flag}"
    " #{history_size} #{history_limit}"
)


class TmuxFailed(UserError):
    pass


class Capture(NamedTuple):
    """`lines` ends with the screen's rows, and may begin with some that have scrolled off it."""

    pid: int
    rows: int
    columns: int
    row: int
    column: int
    shows_cursor: int
    history: int
    history_limit: int
    lines: list[bytes]


def _tmux(*words: str, data: bytes = b"") -> bytes:
    """-u keeps text that is not ASCII whole in any locale."""
    try:
        done = subprocess.run(
            ["tmux", "-u", *words], input=data, capture_output=True, timeout=TIMEOUT, check=False
        )
    except OSError as error:
        raise TmuxFailed(f"tmux cannot be run: {error.strerror}") from error
    except subprocess.TimeoutExpired as error:
        raise TmuxFailed("tmux does not answer") from error
    if done.returncode:
        raise TmuxFailed(f"tmux says: {excerpt(done.stderr.decode('utf-8', 'replace'), 200)}")
    return done.stdout


def _exact(target: str) -> str:
    """tmux takes a word for the start of any window's or session's name. Here it is a session."""
    if target[0] in "%@$=:{" or ("." in target and ":" not in target):
        return target
    return f"={target}" if ":" in target else f"={target}:"


class Pane:
    """Once found, it is addressed by its id and its server's socket, which outlast a renaming."""

    def __init__(self, target: str) -> None:
        if not target.strip() or target.endswith(";"):  # tmux would take the current pane
            raise UserError(f'"{target}" names no pane; try a session, SESSION:1.0 or %3')
        target = _exact(target)
        # display-message alone would fall back on some other pane.
        said = _tmux(
            "has-session", "-t", target, ";", "display-message", "-p", "-t", target, _IDENTITY
        )
        self.id, pid, self._socket = os.fsdecode(said).removesuffix("\n").split(" ", 2)
        if not pid.isdecimal():
            raise UserError(f'tmux has no pane "{target}"')
        self.pid = int(pid)

    def capture(self, scrolled_off: int = 0) -> Capture:
        """tmux reads no output between the two commands, so they tell of one moment."""
        said = _tmux(
            "-S", self._socket,
            "capture-pane", "-p", "-e", "-S", str(-scrolled_off), "-t", self.id, ";",
            "display-message", "-p", "-t", self.id, _STATE,
        )  # fmt: skip
        *lines, state = said.removesuffix(b"\n").split(b"\n")
        capture = Capture._make([*map(int, state.split()), lines])
        if capture.pid != self.pid:
            raise TmuxFailed(f"pane {self.id} now holds another program")
        return capture

    def type(self, keys: bytes, as_paste: bool = False) -> None:
        """Through a buffer, since send-keys would show a password in `ps`, would type into copy
        mode, and would reach every pane of a synchronised window.
        """
        name, flags = f"watchrun-{os.getpid()}", "-dr" + "p" * as_paste + self._unfiltered
        _tmux(
            "-S", self._socket, "load-buffer", "-b", name, "-", ";",
            "paste-buffer", flags, "-b", name, "-t", self.id, data=keys,
        )  # fmt: skip

    @functools.cached_property
    def _unfiltered(self) -> str:
        """A tmux that has this flag spells out control characters without it."""
        usage = _tmux("-S", self._socket, "list-commands", "paste-buffer")
        return "S" if re.search(rb"\[-\w*S\w*\]", usage) else ""
