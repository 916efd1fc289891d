"""Finding the program that a command names, as a shell does. A `.py` file needs no run bit."""

import os
import shutil

from watchrun.core.errors import UserError
from watchrun.core.exits import NOT_EXECUTABLE, NOT_FOUND
from watchrun.runs.handover import Program


class CannotRun(UserError):
    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status


def resolve(command: tuple[str, ...]) -> Program:
    word = command[0]
    if word.lower().endswith(".py") and os.path.isfile(word):
        script = word if os.sep in word else os.path.join(os.curdir, word)
        if _runs_by_itself(script):
            return Program(script, (script, *command[1:]))
        python = _users_python(word)
        return Program(python, (python, script if word[0] == "-" else word, *command[1:]))
    if found := shutil.which(word):
        return Program(found, command)
    if os.sep in word and os.path.exists(word):
        why = "is a directory" if os.path.isdir(word) else "permission denied; try chmod +x"
        raise CannotRun(f"{word}: {why}", NOT_EXECUTABLE)
    if word and os.path.isfile(shutil.which(word, os.F_OK) or ""):
        raise CannotRun(f"{word}: permission denied; try chmod +x", NOT_EXECUTABLE)
    here = f'; did you mean "./{word}"?' if os.path.isfile(word) else ""
    raise CannotRun(f"{word}: command not found{here}", NOT_FOUND)


def _runs_by_itself(script: str) -> bool:
    """A #! line that ends in a carriage return names no interpreter."""
    if not os.access(script, os.X_OK | os.R_OK):
        return False
    with open(script, "rb") as file:
        first = file.readline(512)
    return first.startswith(b"#!") and b"\r" not in first


def _users_python(script: str) -> str:
    for folder in os.get_exec_path():
        for name in ("python3", "python"):
            if found := shutil.which(name, path=folder or os.curdir):
                return found
    raise CannotRun(f"{script}: there is no python3 or python on PATH to run it", NOT_FOUND)
