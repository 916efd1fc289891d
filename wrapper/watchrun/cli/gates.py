"""Refusing at the launch a gate that can never run. Whatever is not certain is let through."""

import contextlib
import os
import shlex
import shutil
import subprocess

from watchrun.core.errors import UserError, did_you_mean
from watchrun.core.policy import Guards
from watchrun.core.words.shell_steps import calls, inner_command, unwrapped
from watchrun.core.words.text import excerpt, quote

_SHELL = "/bin/sh"
# What follows any other command may have been installed by it, or may not be reached.
_INERT = ("cd", "echo", "printf", "true", ":", "set", "sleep", "export", "cat", "grep", "diff")
_CHECKERS = ("pytest", "ruff", "mypy", "flake8", "black", "eslint", "tsc", "jest", "vitest")


def refuse_unknown(guards: Guards) -> None:
    if guards.gate:
        _check(guards.gate, judges_path=guards.gate_rounds > 0)


def _check(gate: str, judges_path: bool) -> bool:
    """Whether the gate was understood to its end, and cannot have installed anything."""
    _check_syntax(gate)
    steps = calls(gate)
    if "<<" in gate or any(step.joint in ("||", "(", "&") for step in steps):
        return False
    inert, moved = True, False
    for step in steps:
        if any("PATH" in word for word in step.words):
            return False
        if not (words := unwrapped(step.words)):
            continue
        program, inner = words[0], inner_command(words)
        if program.startswith("-") or not set(program).isdisjoint("$`*?[~{"):
            return False
        if inner is not None and words[:2] == [_SHELL, "-c"] and not moved:
            inert &= _check(inner, judges_path)
        elif "/" in program:
            if judges_path:
                _check_path(program)
            inert = False
        elif not shutil.which(program):
            if not _is_builtin(program) and not (moved and _path_is_relative()):
                raise UserError(f"--gate: {excerpt(program)}: command not found{_hint(program)}")
            if program not in _INERT:
                return False
        else:
            inert &= program in _INERT + _CHECKERS
        if not inert and step.joint != "|":
            return False
        judges_path, moved = False, moved or program == "cd"
    return inert


def _check_syntax(gate: str) -> None:
    if (parsed := _shell("-n", "-c", gate)).returncode:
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


def _path_is_relative() -> bool:
    return not all(map(os.path.isabs, os.get_exec_path()))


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
