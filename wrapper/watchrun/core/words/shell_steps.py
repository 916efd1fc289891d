"""A shell command as its simple commands, read and never run. Nothing is expanded."""

import re
from typing import NamedTuple

_QUOTED = r"""'[^']*+'?|"(?:[^"\\]|\\.)*+"?|\\."""
_TOKEN = (
    r"(?s)\#[^\n]*|\\\n|(?P<redirect>\d?[<>][<>&|]?)|(?P<joint>&&|\|\||[;&|()\n])"
    rf"|(?P<word>(?:{_QUOTED}|\$\([^()]*+\)|[^\s;&|()<>'\"\\])++)"
)
_SHELLS = ("sh", "bash", "dash", "zsh")
_WRAPPERS = ("env", "exec", "nice", "nohup", "timeout")


class Call(NamedTuple):
    """`joint` is the operator that follows the command, or "" after the last."""

    words: list[str]
    joint: str


def calls(command: str) -> list[Call]:
    found: list[Call] = []
    words: list[str] = []
    redirected = False
    for token in re.finditer(_TOKEN, command):
        if token["joint"]:
            found.append(Call(words, token["joint"]))
            words = []
        elif token["word"] and not redirected:
            words.append(re.sub(f"(?s){_QUOTED}", _unquoted, token["word"]))
        redirected = bool(token["redirect"])
    return [*found, Call(words, "")]


def unwrapped(words: list[str]) -> list[str]:
    """From the program on: without `VAR=1`, `env` or `timeout 60`. It stops at a flag of theirs."""
    for place, word in enumerate(words):
        is_limit = place > 0 and words[place - 1] == "timeout" and word[:1].isdigit()
        if not (word in _WRAPPERS or is_limit or re.match(r"\w+=", word)):
            return words[place:]
    return []


def inner_command(words: list[str]) -> str | None:
    """What `sh -c COMMAND` runs."""
    is_shell = len(words) > 2 and words[0].rpartition("/")[2] in _SHELLS
    return words[2] if is_shell and re.fullmatch(r"-[a-z]{0,5}c", words[1]) else None


def _unquoted(found: re.Match[str]) -> str:
    first, rest = found[0][0], found[0][1:]
    if first == "\\":
        return rest.strip("\n")
    rest = rest.removesuffix(first)
    return re.sub(r'\\(["\\])', r"\1", rest) if first == '"' else rest
