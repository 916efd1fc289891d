"""Refusing at the launch a gate that can never run. Whatever is not certain is let through."""

import contextlib
import os
import re
import shlex
import shutil
import subprocess

from watchrun.core.errors import UserError, did_you_mean
from watchrun.core.policy import Guards
from watchrun.core.words.shell_steps import calls, unwrapped
from watchrun.core.words.text import excerpt, quote

_SHELL = "/bin/sh"
# Other builtins may change what a name means, or decide whether the next command is reached.
_PLAIN_BUILTINS = ("cd", ":", "set", "export", "umask", "ulimit", "unset")
# What follows any other command may have been installed by it.
_INSTALLS_NOTHING = (
    r"^(true|echo|printf|sleep|cat|grep|diff|cmp|ls|rm|mkdir|touch|tee|tail|head|\[)( |$)"
    r"|test|check|lint|\b(ruff|mypy|pyright|flake8|black|tsc|jest|mocha|vet|clippy|fmt)\b"
)
_UNREADABLE = r"\$[({]|`|\bPATH\b"


def refuse_unknown(guards: Guards) -> None:
    if guards.gate:
        _check(guards.gate, judges_path=guards.gate_rounds > 0)


def _check(gate: str, judges_path: bool) -> bool:
    """Whether the gate was understood to its end, and cannot have installed anything."""
    _check_syntax(gate)
    steps = calls(gate)
    if "<<" in gate or any(step.joint in ("||", "(") for step in steps):
        return False
    inert, moved = True, False
    for step in steps:
        if _is_gate(step.words) and not moved:
            inert &= _check(step.words[2], judges_path)
        elif re.search(_UNREADABLE, " ".join(step.words)):
            return False
        elif words := unwrapped(step.words):
            if words[0] not in _PLAIN_BUILTINS:
                if not _check_program(words[0], judges_path, moved):
                    return False
                said = " ".join(words)
                inert &= bool(re.search(_INSTALLS_NOTHING, said)) and "install" not in said
            moved |= words[0] == "cd"
        if not inert and step.joint != "|":
            return False
        judges_path = False
    return inert


def _is_gate(words: list[str]) -> bool:
    """One of several gates, as they are joined."""
    return len(words) == 3 and words[:2] == [_SHELL, "-c"]


def _check_program(program: str, judges_path: bool, moved: bool) -> bool:
    """False for a word that the shell expands or carries out itself: nothing after it is sure."""
    if re.search(r"^-|[$*?~{]|\[.", program):
        return False
    if "/" in program:
        if judges_path:
            _check_path(program)
        return True
    if shutil.which(program):
        return True
    if _is_builtin(program) or (moved and not all(map(os.path.isabs, os.get_exec_path()))):
        return False
    raise UserError(f"--gate: {excerpt(program)}: command not found{_hint(program)}")


def _check_syntax(gate: str) -> None:
    try:
        parsed = _shell("-n", "-c", gate)
    except (OSError, ValueError) as error:
        raise UserError(f"--gate: {_SHELL} cannot be given {quote(gate)}: {error}") from error
    if parsed.returncode:
        why = excerpt(parsed.stderr.decode(errors="replace").removeprefix(f"{_SHELL}: "), 200)
        raise UserError(f"--gate: {_SHELL} cannot read {quote(gate)}: {why}")


def _check_path(path: str) -> None:
    if os.path.isfile(path) and os.access(path, os.X_OK):
        return
    why = "permission denied; try chmod +x" if os.path.isfile(path) else "no such program"
    word = excerpt(shlex.quote(path), 200)
    raise UserError(
        f"--gate: {word}: {why}. If the worker is to make it, write: test -x {word} && {word}"
    )


def _is_builtin(word: str) -> bool:
    return _shell("-c", 'command -v "$1"', "sh", word).returncode == 0


def _shell(*arguments: str) -> subprocess.CompletedProcess[bytes]:
    return subprocess.run([_SHELL, *arguments], stdin=subprocess.DEVNULL, capture_output=True)


def _hint(word: str) -> str:
    if word == "source":
        return f'; {_SHELL} runs the gate, so write "." for it'
    for folder in (".", ".venv/bin", "venv/bin", "node_modules/.bin"):
        if os.path.isfile(f"{folder}/{word}"):
            return f'; did you mean "{folder}/{word}"?'
    known: set[str] = set()
    for folder in os.get_exec_path():
        with contextlib.suppress(OSError):
            known.update(os.listdir(folder))
    return did_you_mean(word, known, cutoff=0.8) or "; install it, or give its path"
